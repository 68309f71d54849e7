/* Hadoop's map output through the C API: a sort that ends in an IFile and its index. Keys and
 * values are as Hadoop serializes them. Use an output from one thread at a time. Any failure ends
 * its sort, also a record that is refused. */
#ifndef SPILLWAY_C_HADOOP_H
#define SPILLWAY_C_HADOOP_H

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C. */

#include <spillway/c.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A combiner reads all of `spill`, and emits records in the same order of partitions and keys. It
 * runs on any thread, but on one at a time. Returns 0, or else fails the sort. */
typedef struct spillway_spill spillway_spill;
typedef int (*spillway_spill_fn)(void* user, spillway_spill* spill);
spillway_status spillway_spill_next(spillway_spill* spill, spillway_record* record,
                                    spillway_error** error);
spillway_status spillway_spill_emit(spillway_spill* spill, const spillway_record* records,
                                    size_t count, spillway_error** error);

/* Is called often while the sort does anything: on any thread, but on one at a time. */
typedef void (*spillway_alive_fn)(void* user);

typedef struct spillway_map_output spillway_map_output;
/* Of the options, it takes "partitions" and the settings; the spills' codec is also the output's.
 * `key_type` is one of Hadoop's standard types, by short or class name. Both callbacks may be null.
 */
spillway_status spillway_map_output_new(const spillway_options* options, const char* key_type,
                                        spillway_spill_fn combine, spillway_alive_fn alive,
                                        void* user, spillway_map_output** output,
                                        spillway_error** error);
spillway_status spillway_map_output_add(spillway_map_output* output, const spillway_record* records,
                                        size_t count, spillway_error** error);
/* Call it once. The last merge is combined if there was no spill, or at least `combine_spills`. */
spillway_status spillway_map_output_write(spillway_map_output* output, const char* path,
                                          const char* index_path, uint32_t combine_spills,
                                          spillway_error** error);
/* As spillway_sorter_counter(). BYTES_WRITTEN and REDUCE_OUTPUT_RECORDS are the IFile's. */
spillway_status spillway_map_output_counter(const spillway_map_output* output, const char* name,
                                            uint64_t* value, spillway_error** error);
void spillway_map_output_free(spillway_map_output* output);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

#endif
