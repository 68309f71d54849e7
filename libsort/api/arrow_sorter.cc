#include <spillway/arrow.h>

#include "libsort/api/arrow_merge.h"
#include "libsort/api/arrow_slice_buffer.h"
#include "libsort/api/sorter_core.h"
#include "libsort/formats/arrow/index_column.h"
#include "libsort/query/operators/combiners.h"

namespace spillway {
namespace {

// They are listed here so that a column of labels is not among them.
std::vector<ArrowKey> keys_or_all_columns(const ArrowSortOptions& options,
                                          const columnar::Field& table) {
  std::vector<ArrowKey> keys = options.keys;
  if (!keys.empty() || table.layout != columnar::Layout::structure) return keys;
  for (std::size_t column = 0; column < table.children.size(); ++column) keys.push_back({column});
  return keys;
}

// Groups matter only to a limit. Without one, their keys are like any others.
std::size_t limited_group_keys(const ArrowSortOptions& options) {
  return options.limit ? options.group_keys : 0;
}

std::unique_ptr<Combiner> make_combiner(const ArrowSortOptions& options) {
  if (limited_group_keys(options) == 0) return options.distinct ? make_unique_combiner() : nullptr;
  return make_group_limit_combiner({.layout = columnar::RowFormat::kGroupedLayout,
                                    .records = options.limit.value_or(UINT64_MAX),
                                    .drops_repeats = options.distinct});
}

}  // namespace

class ArrowSorter::State {
 public:
  State(const columnar::Field& table, const ArrowSortOptions& options)
      : index(columnar::IndexColumn::find(table)),
        format(index ? index->labelled_table() : table, keys_or_all_columns(options, table),
               limited_group_keys(options)),
        order(format.order()),
        combiner(make_combiner(options)),
        core({record_schema, combiner.get(),
              format.has_groups() ? UINT64_MAX : options.limit.value_or(UINT64_MAX)},
             {.settings = options.settings,
              .budget = options.budget,
              .host = options.host,
              .rewindable = options.rewindable},
             format.root().contains(columnar::Layout::dictionary) ? kDictionaryShare : 0),
        limits_{options.batch_rows, std::min(core.context().plan.budget_bytes / 32, 8 * kMiB)} {
    format.set_dictionary_bytes(std::min(core.context().plan.aside_bytes, kGiB));
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { core.abandon(); }

  void add(const ArrowArray& batch) {
    Adder& adder = core.adder(0);
    try {
      core.context().team.guard([&] { add_rows(index ? index->add_to(batch) : batch, adder); });
    } catch (...) {
      core.abandon();  // No member may go on reading the batch.
      throw;
    }
  }

  void finish() {
    if (!core.is_finished()) core.context().team.guard([&] { end_input(); });
    core.finish();
  }

  void get_schema(ArrowSchema* schema) {
    has_given_schema_ = true;
    columnar::export_field(unlabelled_ ? *unlabelled_ : format.root(), schema);
  }

  bool next(ArrowArray* batch) {
    core.throw_if_failed();
    require(core.is_finished(), "next() was called before finish()");
    return core.context().team.guard([&] {
      for (; merger_ != nullptr || (merger_ = core.next_slice(buffers_)) != nullptr;
           merger_ = nullptr) {
        auto taken = static_cast<detail::ArrowSliceBuffer&>(*merger_->buffer).take(merger_->cursor);
        if (taken == nullptr) continue;
        columnar::export_array(std::move(taken), batch);
        if (unlabelled_) --batch->n_children;  // The batch still owns and releases the labels.
        return true;
      }
      return false;
    });
  }

  void rewind() {
    core.rewind(0);
    merger_ = nullptr;
  }

  std::optional<columnar::IndexColumn> index;
  columnar::RowFormat format;
  const Order order;
  const Schema record_schema{order, 0, format.packing()};
  const std::unique_ptr<Combiner> combiner;
  detail::SorterCore core;

 private:
  static constexpr double kDictionaryShare = 1.0 / 8;

  // Only now is it known whether the index describes these rows, or a table that they came from.
  void end_input() {
    format.end_input(limits_);
    if (!index || index->fits()) return;
    if (has_given_schema_) {
      throw Error(ErrorCode::bad_input,
                  "the pandas index in the schema's metadata does not have one label for each row; "
                  "remove that metadata, or call get_schema() only after finish()");
    }
    unlabelled_ = index->unlabelled_table();
  }

  // This thread only measures the rows and cuts them into chunks. Whoever sorts a chunk writes it.
  void add_rows(const ArrowArray& batch, Adder& adder) {
    format.begin_batch(batch);
    std::vector<std::shared_ptr<LateWrite>> writes;
    Adder::Places unwritten;
    std::int64_t first_unwritten = 0;
    const auto take_unwritten = [&] {
      const Adder::Places places = std::exchange(unwritten, {});
      const std::int64_t first =
          std::exchange(first_unwritten, first_unwritten + static_cast<std::int64_t>(places.count));
      return [this, &batch, places, first] {
        if (places.count > 0)
          format.write(batch, first, places.bytes, {places.bounds, places.count + 1});
      };
    };
    std::array<std::uint64_t, columnar::RowFormat::kGroupRows> group;
    for (std::int64_t first = 0; first < batch.length; first += std::ssize(group)) {
      std::span<std::uint64_t> sizes(group.data(),
                                     std::min(std::ssize(group), batch.length - first));
      format.measure(batch, first, sizes);
      while (!sizes.empty()) {
        const Adder::Places places = adder.reserve(sizes);
        if (unwritten.count == 0) unwritten = {places.bytes, places.bounds};
        unwritten.count += places.count;
        sizes = sizes.subspan(places.count);
        if (!sizes.empty())
          adder.flush_unwritten(writes.emplace_back(std::make_shared<LateWrite>(take_unwritten())));
      }
    }
    take_unwritten()();
    for (; !writes.empty(); writes.pop_back()) writes.back()->complete();
    adder.flush_if_long();
  }

  std::optional<columnar::Field> unlabelled_;  // The result's type, if it has no labels after all.
  bool has_given_schema_ = false;
  columnar::BatchLimits limits_;
  const SliceBuffers buffers_{[this] {
                                return std::make_unique<detail::ArrowSliceBuffer>(
                                    format, core.context(), limits_);
                              },
                              format.overhead_bytes()};
  MergeAhead::SliceMerger* merger_ = nullptr;
};

ArrowSorter::ArrowSorter(const ArrowSchema& schema, const ArrowSortOptions& options) {
  require(options.batch_rows > 0, "batch_rows must be at least 1");
  require(options.group_keys <= options.keys.size(), "group_keys is more than the number of keys");
  state_ = std::make_unique<State>(columnar::import_field(schema), options);
}

ArrowSorter::ArrowSorter(ArrowSorter&&) noexcept = default;
ArrowSorter& ArrowSorter::operator=(ArrowSorter&&) noexcept = default;
ArrowSorter::~ArrowSorter() = default;

void ArrowSorter::add(const ArrowArray& batch) { state_->add(batch); }

void detail::add_sorted(ArrowSorter& sorter, SortedBatches batches) {
  ArrowSorter::State& state = *sorter.state_;
  state.core.add_sorted(make_sorted_input(std::move(batches), state.format, state.record_schema,
                                          state.core.context().meter));
}

void ArrowSorter::finish() { state_->finish(); }
void ArrowSorter::get_schema(ArrowSchema* schema) const { state_->get_schema(schema); }
bool ArrowSorter::next(ArrowArray* batch) { return state_->next(batch); }
void ArrowSorter::rewind() { state_->rewind(); }
std::size_t ArrowSorter::reclaim_memory() { return state_->core.reclaim(); }
void ArrowSorter::cancel() { state_->core.cancel(); }
Progress ArrowSorter::progress() const { return state_->core.progress(); }
Stats ArrowSorter::stats() const { return state_->core.stats(); }

}  // namespace spillway
