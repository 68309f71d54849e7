/* Spillway for C99, and for any language that can call C. <spillway/sorter.h> and <spillway/key.h>
 * say what each call does and which threads may make it; this header says only what differs.
 *
 * No exception crosses it. A function that can fail returns a status, and if `error` is not null it
 * sets *error: to null, or on failure to an object that the caller frees. A null handle is
 * SPILLWAY_INVALID_ARGUMENT, and every _free function accepts one. Nothing given to a call is used
 * after it returns, except callbacks and their `user` pointers. */
#ifndef SPILLWAY_C_H
#define SPILLWAY_C_H

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C. */

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t spillway_status;
enum {
  SPILLWAY_OK = 0,
  SPILLWAY_END = 1,  /* No more records. Failures are negative. */
  SPILLWAY_NULL = 2, /* A key's column is null. */
  SPILLWAY_INVALID_ARGUMENT = -1,
  SPILLWAY_BAD_INPUT = -2,
  SPILLWAY_CORRUPT = -3,
  SPILLWAY_LIMIT = -4,
  SPILLWAY_NO_SPACE = -5,
  SPILLWAY_NO_MEMORY = -6,
  SPILLWAY_IO = -7,
  SPILLWAY_USER_CODE = -8, /* A callback failed, or broke its contract. */
  SPILLWAY_CANCELLED = -9
};

typedef struct spillway_error spillway_error;
/* Lasts until the error is freed. */
const char* spillway_error_message(const spillway_error* error);
/* The errno of the system call that failed, or 0; and the file, or "". */
int spillway_error_number(const spillway_error* error);
const char* spillway_error_path(const spillway_error* error);
void spillway_error_free(spillway_error* error);

/* Such as "0.3.0". */
const char* spillway_version(void);

/* A pointer may be null where its size is 0. */
typedef struct spillway_record {
  const void* key;
  size_t key_size;
  const void* value;
  size_t value_size;
  uint32_t partition;
} spillway_record;

/* ---- Options */

typedef struct spillway_budget spillway_budget;
spillway_status spillway_budget_new(size_t total_bytes, spillway_budget** budget,
                                    spillway_error** error);
size_t spillway_budget_used_bytes(const spillway_budget* budget);
/* Sorters that share it may live on. */
void spillway_budget_free(spillway_budget* budget);

typedef int (*spillway_compare_fn)(void* user, const void* a, size_t a_size, const void* b,
                                   size_t b_size);

/* Folds `next` into `value` by calling spillway_value_set(result), which ends the life of `value`.
 * Without that call the value stays. Returns 0, or else fails the sort. */
typedef struct spillway_value spillway_value;
typedef int (*spillway_combine_fn)(void* user, const void* key, size_t key_size, const void* value,
                                   size_t value_size, const void* next, size_t next_size,
                                   spillway_value* result);
spillway_status spillway_value_set(spillway_value* value, const void* bytes, size_t size,
                                   spillway_error** error);

typedef struct spillway_options spillway_options;
spillway_status spillway_options_new(spillway_options** options, spillway_error** error);
/* Takes "memory_bytes", "threads", "partitions", "producers", "readers" and "limit" as decimal
 * numbers, "rewindable" as 0 or 1, "temp_directory", which adds one, and every name in
 * docs/tuning.md. */
spillway_status spillway_options_set(spillway_options* options, const char* name, const char* value,
                                     spillway_error** error);
spillway_status spillway_options_set_budget(spillway_options* options, spillway_budget* budget,
                                            spillway_error** error);
/* The callbacks run on several threads at once. They stay on the calling thread only if "threads"
 * is 1 and there is no producer, no budget, and no other thread that reclaims memory. */
spillway_status spillway_options_set_comparator(spillway_options* options,
                                                spillway_compare_fn compare, void* user,
                                                spillway_error** error);
spillway_status spillway_options_set_combiner(spillway_options* options,
                                              spillway_combine_fn combine, void* user,
                                              spillway_error** error);
typedef uint64_t (*spillway_prefix_fn)(void* user, const void* key, size_t key_size);
spillway_status spillway_options_set_key_prefix(spillway_options* options,
                                                spillway_prefix_fn prefix, void* user,
                                                spillway_error** error);
/* Returns other than 0 to leave the record out. */
typedef int (*spillway_drop_fn)(void* user, const void* key, size_t key_size, const void* value,
                                size_t value_size);
spillway_status spillway_options_set_drop_if(spillway_options* options, spillway_drop_fn drop,
                                             void* user, spillway_error** error);
void spillway_options_free(spillway_options* options);

/* ---- The host's threads, memory and I/O, as in <spillway/host.h>
 *
 * The `user` pointers must stay valid until the sorters, and their producers, readers and streams,
 * have been freed. */

/* The pool passes each task to exactly one of these two, at any time. Both free it. */
typedef struct spillway_task spillway_task;
void spillway_task_run(spillway_task* task);
void spillway_task_free(spillway_task* task);
typedef void (*spillway_submit_fn)(void* user, spillway_task* task);
spillway_status spillway_options_set_pool(spillway_options* options, spillway_submit_fn submit,
                                          void* user, spillway_error** error);

/* Sizes and addresses are multiples of 4096. */
typedef struct spillway_allocator {
  void* (*allocate)(void* user, size_t size);
  void (*deallocate)(void* user, void* address, size_t size);
} spillway_allocator;
spillway_status spillway_options_set_allocator(spillway_options* options,
                                               const spillway_allocator* allocator, void* user,
                                               spillway_error** error);

typedef struct spillway_io_request {
  int writes;
  int fd;
  void* data;
  size_t size;
  uint64_t offset; /* UINT64_MAX for the file's own position. */
  void* tag;
} spillway_io_request;
/* The first two return 0, or an errno that fails the sort. reap() sets the tag of a request that
 * has ended, and returns the bytes that it moved, or a negative errno. */
typedef struct spillway_io {
  int (*open_queue)(void* user, void** queue);
  int (*submit)(void* queue, const spillway_io_request* request);
  int64_t (*reap)(void* queue, void** tag);
  void (*close_queue)(void* queue);
} spillway_io;
spillway_status spillway_options_set_io(spillway_options* options, const spillway_io* io,
                                        void* user, spillway_error** error);

/* ---- Sorting */

typedef struct spillway_sorter spillway_sorter;
/* `options` may be null. */
spillway_status spillway_sorter_new(const spillway_options* options, spillway_sorter** sorter,
                                    spillway_error** error);
spillway_status spillway_sorter_add(spillway_sorter* sorter, const spillway_record* records,
                                    size_t count, spillway_error** error);
/* `freed_bytes` may be null in both. */
spillway_status spillway_sorter_spill_now(spillway_sorter* sorter, size_t* freed_bytes,
                                          spillway_error** error);
spillway_status spillway_sorter_reclaim_memory(spillway_sorter* sorter, size_t* freed_bytes,
                                               spillway_error** error);
spillway_status spillway_sorter_finish(spillway_sorter* sorter, spillway_error** error);
/* Both return SPILLWAY_END if they give no record. The bytes last until the next call of either.
 * The second is for languages in which a call is dear: it gives from 1 to `capacity` records. */
spillway_status spillway_sorter_next(spillway_sorter* sorter, spillway_record* record,
                                     spillway_error** error);
spillway_status spillway_sorter_next_batch(spillway_sorter* sorter, spillway_record* records,
                                           size_t capacity, size_t* count, spillway_error** error);
spillway_status spillway_sorter_rewind(spillway_sorter* sorter, spillway_error** error);
spillway_status spillway_sorter_cancel(spillway_sorter* sorter, spillway_error** error);
/* `phase` is set to a constant: "collect", "merge", "output", or "" at the end. */
spillway_status spillway_sorter_progress(const spillway_sorter* sorter, const char** phase,
                                         uint64_t* done_bytes, uint64_t* total_bytes,
                                         spillway_error** error);
/* Takes a counter's name in docs/statistics.md, "spills", "merges" or "peak_temp_bytes". */
spillway_status spillway_sorter_counter(const spillway_sorter* sorter, const char* name,
                                        uint64_t* value, spillway_error** error);
void spillway_sorter_free(spillway_sorter* sorter);

typedef struct spillway_producer spillway_producer;
spillway_status spillway_producer_new(spillway_sorter* sorter, spillway_producer** producer,
                                      spillway_error** error);
spillway_status spillway_producer_add(spillway_producer* producer, const spillway_record* records,
                                      size_t count, spillway_error** error);
void spillway_producer_free(spillway_producer* producer);

/* A null pointer sets no bound, and neither does a negative partition. */
typedef struct spillway_range {
  int64_t partition;
  const void* from;
  size_t from_size;
  const void* to;
  size_t to_size;
} spillway_range;
/* Fills from 1 to `capacity` ranges. Their keys last until the next call of this function. */
spillway_status spillway_sorter_ranges(spillway_sorter* sorter, uint32_t partition,
                                       spillway_range* ranges, size_t capacity, size_t* count,
                                       spillway_error** error);

typedef struct spillway_reader spillway_reader;
/* `range` may be null. */
spillway_status spillway_reader_new(spillway_sorter* sorter, const spillway_range* range,
                                    spillway_reader** reader, spillway_error** error);
spillway_status spillway_reader_next_batch(spillway_reader* reader, spillway_record* records,
                                           size_t capacity, size_t* count, spillway_error** error);
spillway_status spillway_reader_rewind(spillway_reader* reader, spillway_error** error);
void spillway_reader_free(spillway_reader* reader);

/* ---- Keys of several columns */

enum { SPILLWAY_DESCENDING = 1, SPILLWAY_NULLS_FIRST = 2 }; /* Bits of `order`. */

/* In two's complement where it is signed. */
typedef struct spillway_int128 {
  uint64_t low;
  uint64_t high;
} spillway_int128;

typedef struct spillway_collation spillway_collation;
spillway_status spillway_collation_new(const char* locale, spillway_collation** collation,
                                       spillway_error** error);
void spillway_collation_free(spillway_collation* collation);

typedef struct spillway_key spillway_key;
spillway_status spillway_key_new(spillway_key** key, spillway_error** error);
spillway_status spillway_key_clear(spillway_key* key, spillway_error** error);
spillway_status spillway_key_add_int(spillway_key* key, int64_t value, uint32_t order,
                                     spillway_error** error);
spillway_status spillway_key_add_uint(spillway_key* key, uint64_t value, uint32_t order,
                                      spillway_error** error);
spillway_status spillway_key_add_int128(spillway_key* key, spillway_int128 value, uint32_t order,
                                        spillway_error** error);
spillway_status spillway_key_add_uint128(spillway_key* key, spillway_int128 value, uint32_t order,
                                         spillway_error** error);
spillway_status spillway_key_add_decimal(spillway_key* key, spillway_int128 unscaled, int16_t scale,
                                         uint32_t order, spillway_error** error);
spillway_status spillway_key_add_double(spillway_key* key, double value, uint32_t order,
                                        spillway_error** error);
spillway_status spillway_key_add_string(spillway_key* key, const void* bytes, size_t size,
                                        uint32_t order, spillway_error** error);
spillway_status spillway_key_add_collated(spillway_key* key, const void* bytes, size_t size,
                                          const spillway_collation* collation, uint32_t order,
                                          spillway_error** error);
spillway_status spillway_key_add_null(spillway_key* key, uint32_t order, spillway_error** error);
spillway_status spillway_key_bytes(const spillway_key* key, const void** bytes, size_t* size,
                                   spillway_error** error);
void spillway_key_free(spillway_key* key);

/* A read returns SPILLWAY_NULL for a null, and then leaves the value as it is. After the last
 * column it returns SPILLWAY_END. */
typedef struct spillway_key_reader spillway_key_reader;
spillway_status spillway_key_reader_new(spillway_key_reader** reader, spillway_error** error);
/* Starts on a key, whose bytes it borrows. */
spillway_status spillway_key_reader_reset(spillway_key_reader* reader, const void* bytes,
                                          size_t size, spillway_error** error);
spillway_status spillway_key_read_int(spillway_key_reader* reader, uint32_t order, int64_t* value,
                                      spillway_error** error);
spillway_status spillway_key_read_uint(spillway_key_reader* reader, uint32_t order, uint64_t* value,
                                       spillway_error** error);
spillway_status spillway_key_read_int128(spillway_key_reader* reader, uint32_t order,
                                         spillway_int128* value, spillway_error** error);
spillway_status spillway_key_read_uint128(spillway_key_reader* reader, uint32_t order,
                                          spillway_int128* value, spillway_error** error);
spillway_status spillway_key_read_decimal(spillway_key_reader* reader, uint32_t order,
                                          spillway_int128* unscaled, int16_t* scale,
                                          spillway_error** error);
spillway_status spillway_key_read_double(spillway_key_reader* reader, uint32_t order, double* value,
                                         spillway_error** error);
/* The bytes last until the next string is read. */
spillway_status spillway_key_read_string(spillway_key_reader* reader, uint32_t order,
                                         const void** bytes, size_t* size, spillway_error** error);
void spillway_key_reader_free(spillway_key_reader* reader);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

#endif
