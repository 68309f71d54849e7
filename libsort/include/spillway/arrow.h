/* Sorts Arrow's record batches within a memory budget, for C99 and for C++. They come and go
 * through Arrow's C interfaces, so no Arrow library is needed. docs/arrow.md is the guide. */
#ifndef SPILLWAY_ARROW_H
#define SPILLWAY_ARROW_H

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C. */

#include <spillway/c.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The Apache Arrow specification fixes these definitions, and the guards that let several headers
 * have them. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema** children;
  struct ArrowSchema* dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream*, struct ArrowSchema* out);
  int (*get_next)(struct ArrowArrayStream*, struct ArrowArray* out);
  const char* (*get_last_error)(struct ArrowArrayStream*);
  void (*release)(struct ArrowArrayStream*);
  void* private_data;
};

#endif

typedef struct spillway_arrow_key {
  const char* column; /* Its name, or null to go by `index`. */
  size_t index;
  uint32_t order; /* SPILLWAY_DESCENDING and SPILLWAY_NULLS_FIRST. */
} spillway_arrow_key;

enum { SPILLWAY_DISTINCT = 1 }; /* A bit of `flags`. */

/* As sort_arrow() below. `options` may be null; it gives the settings, the limit, the budget and
 * the host. */
spillway_status spillway_sort_arrow(struct ArrowArrayStream* input, const spillway_arrow_key* keys,
                                    size_t key_count, uint32_t flags,
                                    const spillway_options* options,
                                    struct ArrowArrayStream* output, spillway_error** error);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

#ifdef __cplusplus

#include <spillway/key.h>
#include <spillway/sorter.h>

#include <variant>

namespace spillway {

// Numbers are ordered as KeyBuilder orders them, strings by their bytes, and an ordered
// dictionary as it lists its values.
struct ArrowKey {
  std::variant<std::string, std::size_t> column;  // Its name, or its place from 0.
  ColumnOrder order;
};

struct ArrowSortOptions {
  std::vector<ArrowKey> keys;      // Without any, all columns are keys.
  bool distinct = false;           // Keeps only the first row of each key.
  std::size_t batch_rows = 65536;  // The most in one batch of the result.
  // Each means what it does in SorterOptions.
  Settings settings;
  std::optional<std::uint64_t> limit;
  std::shared_ptr<MemoryBudget> budget;
  Host host;
  bool rewindable = false;
  // So many of the first `keys` form groups, and `limit` then counts the rows of each group.
  std::size_t group_keys = 0;
};

// Reads `input` to its end on the calling thread, and makes `output` the stream of its rows in
// order. Rows with equal keys stay in input order. It releases `input`, also if it throws.
void sort_arrow(ArrowArrayStream* input, const ArrowSortOptions& options, ArrowArrayStream* output);

class ArrowSorter;
namespace detail {
struct SortedBatches;
void add_sorted(ArrowSorter& sorter, SortedBatches batches);  // In place of add().
}  // namespace detail

// The same for an engine that pushes its batches. Sorter's rules on failures, threads and moves
// hold, but a batch that is refused ends the sort.
class ArrowSorter {
 public:
  // Copies the schema: a struct, whose fields are the columns, or else the type of a single column.
  // A type that is not supported is Error (invalid_argument).
  ArrowSorter(const ArrowSchema& schema, const ArrowSortOptions& options);
  ArrowSorter(ArrowSorter&&) noexcept;
  ArrowSorter& operator=(ArrowSorter&&) noexcept;
  ~ArrowSorter();

  // From one thread at a time:

  // Copies the rows. The batch stays the caller's.
  void add(const ArrowArray& batch);
  void finish();
  // The caller releases what these two give, at any time and on any thread.
  void get_schema(ArrowSchema* schema) const;
  // After finish(): the next batch, or false at the end.
  bool next(ArrowArray* batch);
  void rewind();

  // From any thread:

  // It frees nothing once next() has been called.
  std::size_t reclaim_memory();
  void cancel();
  [[nodiscard]] Progress progress() const;
  [[nodiscard]] Stats stats() const;

 private:
  friend void detail::add_sorted(ArrowSorter& sorter, detail::SortedBatches batches);

  class State;
  std::unique_ptr<State> state_;
};

}  // namespace spillway

#endif

#endif
