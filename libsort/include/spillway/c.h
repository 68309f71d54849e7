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
  SPILLWAY_END = 1, /* No more records. Failures are negative. */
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
void spillway_error_free(spillway_error* error);

/* Such as "0.1.0". */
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
/* Takes "memory_bytes", "threads", "partitions", "producers" and "limit" as decimal numbers,
 * "temp_directory", which adds one, and every name in docs/settings.md. */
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
void spillway_options_free(spillway_options* options);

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
 * The second is for languages in which a call is dear: it copies from 1 to `capacity` records. */
spillway_status spillway_sorter_next(spillway_sorter* sorter, spillway_record* record,
                                     spillway_error** error);
spillway_status spillway_sorter_next_batch(spillway_sorter* sorter, spillway_record* records,
                                           size_t capacity, size_t* count, spillway_error** error);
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

/* ---- Keys of several columns */

enum { SPILLWAY_DESCENDING = 1, SPILLWAY_NULLS_FIRST = 2 }; /* Bits of `order`. */

typedef struct spillway_key spillway_key;
spillway_status spillway_key_new(spillway_key** key, spillway_error** error);
spillway_status spillway_key_clear(spillway_key* key, spillway_error** error);
spillway_status spillway_key_add_int(spillway_key* key, int64_t value, uint32_t order,
                                     spillway_error** error);
spillway_status spillway_key_add_uint(spillway_key* key, uint64_t value, uint32_t order,
                                      spillway_error** error);
spillway_status spillway_key_add_double(spillway_key* key, double value, uint32_t order,
                                        spillway_error** error);
spillway_status spillway_key_add_string(spillway_key* key, const void* bytes, size_t size,
                                        uint32_t order, spillway_error** error);
spillway_status spillway_key_add_null(spillway_key* key, uint32_t order, spillway_error** error);
spillway_status spillway_key_bytes(const spillway_key* key, const void** bytes, size_t* size,
                                   spillway_error** error);
void spillway_key_free(spillway_key* key);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

#endif
