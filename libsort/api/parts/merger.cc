#include <spillway/parts.h>

#include "libsort/api/parts/first_failure.h"
#include "libsort/engine/pair_rules.h"
#include "libsort/formats/hadoop/key_columns.h"

namespace spillway::parts {
namespace {

// Copies a caller's records into small batches, which gives them the codes that the merger needs.
class CodedSource final : public spillway::Source {
 public:
  CodedSource(const PairRules& rules, parts::Source& source, std::size_t number)
      : rules_(rules), source_(source), number_(number), window_(rules.schema()) {}

  Extent seek(const Slice& /*slice*/) override { return {}; }

  Batch next() override {
    BatchBuffer& buffer = window_.begin();
    while (!has_ended_ && !window_.is_full(buffer)) {
      const std::optional<Record> record = source_.next();
      has_ended_ = !record;
      if (record) rules_.write(buffer.append(rules_.check(*record)), *record);
    }
    const Batch batch = window_.seal();
    if (const std::optional<std::size_t> at = buffer.first_disorder()) {
      throw Error(ErrorCode::bad_input, "record " + std::to_string(records_ + *at) + " of source " +
                                            std::to_string(number_) +
                                            " sorts before an earlier one; both count from 0");
    }
    records_ += batch.size;
    return batch;
  }

 private:
  const PairRules& rules_;
  parts::Source& source_;
  const std::size_t number_;
  Window window_;
  std::uint64_t records_ = 0;
  bool has_ended_ = false;
};

class CallersInput final : public SortedInput {
 public:
  CallersInput(const PairRules& rules, parts::Source& source) : rules_(rules), source_(source) {}

  [[nodiscard]] Extent extent() const override { return {}; }
  [[nodiscard]] MergeLoad load() const override { return {.streams = 1}; }
  std::unique_ptr<spillway::Source> open(Workspace& /*workspace*/,
                                         const SourceOptions& options) const override {
    return std::make_unique<CodedSource>(rules_, source_, options.number);
  }

 private:
  const PairRules& rules_;
  parts::Source& source_;
};

}  // namespace

class detail::MergerState {
 public:
  MergerState(const std::vector<Source*>& sources, MergerOptions options)
      : rules_(PairRules::kAnyPartitions, columns_of_comparator(std::move(options.comparator)),
               std::move(options.combiner)),
        drop_if_(std::move(options.drop_if)),
        merge_(rules_.merge_rules(), as_inputs(sources)) {
    cursor_.next_slice();
  }

  std::optional<Record> next() {
    return failure_.guard([&]() -> std::optional<Record> {
      for (std::string_view stored; cursor_.next(stored);) {
        const Record record = rules_.read(stored);
        if (!drop_if_ || !drop_if_(record.key, record.value)) return record;
      }
      return std::nullopt;
    });
  }

 private:
  std::vector<const SortedInput*> as_inputs(const std::vector<Source*>& sources) {
    std::vector<const SortedInput*> inputs;
    for (Source* const source : sources) {
      require(source != nullptr, "a merger's source is null");
      inputs.push_back(&inputs_.emplace_back(rules_, *source));
    }
    return inputs;
  }

  FirstFailure failure_;
  const PairRules rules_;
  const RecordPredicate drop_if_;
  std::deque<CallersInput> inputs_;
  SlicedMerge merge_;
  Workspace workspace_;
  Meter meter_;
  MergeCursor cursor_{merge_, workspace_, meter_};
};

Merger::Merger(const std::vector<Source*>& sources, MergerOptions options)
    : state_(std::make_unique<detail::MergerState>(sources, std::move(options))) {}
Merger::Merger(Merger&&) noexcept = default;
Merger& Merger::operator=(Merger&&) noexcept = default;
Merger::~Merger() = default;

std::optional<Record> Merger::next() { return state_->next(); }

}  // namespace spillway::parts
