#include "libsort/merge/range_merge.h"

#include <utility>

namespace spillway {
namespace {

constexpr std::size_t kSamplesPerRange = 24;
constexpr std::size_t kBytesPerSample = sizeof(Cut) + KeyPrefix::kMaxWords * sizeof(Word);

}  // namespace

RangeMerge::RangeMerge(const MergeRules& rules, std::vector<const SortedInput*> inputs)
    : rules_(rules), inputs_(std::move(inputs)) {
  for (const SortedInput* input : inputs_) extent_ += input->extent();
}

std::size_t RangeMerge::cursor_bytes() const {
  std::size_t bytes = 0;
  for (const SortedInput* input : inputs_) bytes += input->source_bytes();
  return bytes;
}

std::uint64_t RangeMerge::split(const SplitOptions& options, Workspace& workspace) {
  const std::uint64_t total = extent_.weight();
  if (options.threads == 1 || rules_.limit < extent_.records) return total;
  std::uint64_t seek_cost = 0;
  for (const SortedInput* input : inputs_) {
    if (!input->seek_cost_bytes()) return total;
    seek_cost += *input->seek_cost_bytes();
  }

  // Ranges shrink as the merge goes on: few of them waste little on seeking, and small last ones
  // let the threads finish together. Those that wait in memory are all small.
  std::uint64_t least = std::max(4 * seek_cost, total / (48 * options.threads));
  std::uint64_t most = UINT64_MAX;
  if (options.buffered_weight) {
    least = most =
        std::min({std::max<std::uint64_t>(16 * seek_cost, 2 * kMiB),
                  std::max(least, total / (4 * options.threads)), *options.buffered_weight});
  }
  if (least < 2 * seek_cost || total < 2 * least || inputs_.empty()) return total;
  const std::uint64_t stride = std::max<std::uint64_t>(
      {least / kSamplesPerRange, total / (options.sample_bytes / kBytesPerSample + 1), 1});

  std::vector<Cut> samples = sample(stride, workspace);
  for (std::uint64_t done = 0;;) {
    done += std::max(std::clamp((total - done) / (2 * options.threads), least, most), stride);
    if (done + least / 2 >= total || done / stride >= samples.size()) break;
    Cut& cut = samples[done / stride];
    if (cuts_.empty() || cuts_.back().rank() < cut.rank()) cuts_.push_back(std::move(cut));
  }
  return least;
}

std::vector<Cut> RangeMerge::sample(std::uint64_t stride, Workspace& workspace) const {
  std::vector<Cut> samples;
  samples.reserve(extent_.weight() / stride + 1);
  std::size_t number = 0;
  SortedInput::Sampler sampler{
      stride, stride / 2, [&](const KeyPrefix& key, std::uint64_t position) {
        const bool divides_key = key.complete && rules_.combiner == nullptr;
        samples.push_back(divides_key ? Cut{key, number, position} : Cut{key});
      }};
  for (; number < inputs_.size(); ++number) inputs_[number]->sample(workspace, sampler);
  std::sort(samples.begin(), samples.end(),
            [](const Cut& a, const Cut& b) { return a.rank() < b.rank(); });
  return samples;
}

RangeCursor::RangeCursor(RangeMerge& merge, Workspace& workspace, Meter& meter)
    : merge_(merge),
      workspace_(workspace),
      meter_(meter),
      drops_(merge.rules_.combiner && merge.rules_.combiner->shortcut() == Repeats::drop),
      folds_(merge.rules_.combiner && !drops_),
      merger_(merge.rules_.schema) {}

std::optional<std::size_t> RangeCursor::next_range() {
  const std::size_t number = merge_.next_range_++;
  if (number >= merge_.ranges()) return std::nullopt;
  open_range(number);
  return number;
}

void RangeCursor::open_range(std::size_t number) {
  while (sources_.size() < merge_.inputs_.size()) {
    sources_.push_back(merge_.inputs_[sources_.size()]->open(workspace_, sources_.size()));
  }
  const KeyRange range{number > 0 ? &merge_.cuts_[number - 1] : nullptr,
                       number < merge_.cuts_.size() ? &merge_.cuts_[number] : nullptr};
  before_ = {};
  for (const std::unique_ptr<Source>& source : sources_) before_ += source->seek(range);
  merger_.open(sources_);
  limit_ = merge_.rules_.limit;
  given_ = absorbed_ = 0;
  is_open_ = true;
}

bool RangeCursor::fold_next(std::string_view& record) {
  if (merger_.at_end()) return end_range();
  kept_ = merger_.top();
  for (merger_.pop();; merger_.pop(), ++absorbed_) {
    if (kept_.capacity() < kept_.size() + kSlackBytes) kept_.reserve(kept_.size() + kSlackBytes);
    if (!merger_.top_repeats() || !merge_.rules_.combiner->fold(kept_, merger_.top())) break;
  }
  record = kept_;
  ++given_;
  return true;
}

bool RangeCursor::end_range() {
  limit_ = given_;
  if (std::exchange(is_open_, false) && merge_.rules_.combiner) {
    meter_.combiner_input_records += given_ + absorbed_;
    meter_.combiner_output_records += given_;
  }
  return false;
}

}  // namespace spillway
