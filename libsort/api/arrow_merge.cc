#include "libsort/api/arrow_merge.h"

#include <numeric>

#include "libsort/engine/buffer/adder.h"
#include "libsort/formats/arrow/buffer.h"
#include "libsort/formats/arrow/owned.h"

namespace spillway::detail {
namespace {

class BatchSource final : public Source {
 public:
  BatchSource(const SortedBatches& batches, const columnar::RowFormat& format, const Schema& schema,
              Meter& meter, std::size_t window_bytes)
      : name_(batches.name),
        next_batch_(batches.open()),
        format_(format),
        meter_(meter),
        window_(schema, window_bytes) {}

  Extent seek(const Slice& /*slice*/) override { return {}; }

  Batch next() override {
    BatchBuffer& buffer = window_.begin();
    const std::uint64_t first_row = rows_;
    for (; !window_.is_full(buffer) && (next_ < count_ || make_records()); ++next_, ++rows_) {
      const std::size_t size = bounds_[next_ + 1] - bounds_[next_];
      copy_with_slack(buffer.append(size), records_.data() + bounds_[next_], size);
    }
    if (rows_ == first_row) return {};
    const Batch batch = window_.seal();
    if (const std::optional<std::size_t> disorder = buffer.first_disorder()) {
      throw Error(ErrorCode::bad_input,
                  name_ + ", row " + std::to_string(first_row + *disorder + 1) +
                      " is out of order; leave out -m, which needs sorted inputs");
    }
    return batch;
  }

 private:
  static constexpr std::int64_t kRows = columnar::RowFormat::kGroupRows;

  bool make_records() {
    constexpr std::uint64_t kMostBytes = 64 * kKiB;  // Unless one row has more.
    for (; !batch_ || row_ == batch_->length; row_ = 0) {
      if (next_batch_ && next_batch_(&batch_.emplace())) continue;
      batch_.reset();
      next_batch_ = nullptr;
      return false;
    }
    std::array<std::uint64_t, kRows> ends;
    const std::span sizes(ends.data(), std::min(kRows, batch_->length - row_));
    format_.measure(*batch_, row_, sizes);
    std::partial_sum(sizes.begin(), sizes.end(), sizes.begin());
    count_ = std::upper_bound(sizes.begin() + 1, sizes.end(), kMostBytes) - sizes.begin();
    check_record_bytes(ends[count_ - 1]);
    std::copy_n(ends.begin(), count_, bounds_.begin() + 1);
    records_.clear();
    format_.write(*batch_, row_, records_.extend(bounds_[count_]), {bounds_.data(), count_ + 1});
    row_ += static_cast<std::int64_t>(count_);
    meter_.input_records += count_;
    next_ = 0;
    return true;
  }

  const std::string& name_;
  SortedBatches::Next next_batch_;
  const columnar::RowFormat& format_;
  Meter& meter_;
  std::optional<columnar::Owned<ArrowArray>> batch_;
  std::int64_t row_ = 0;  // The first of it that is no record yet.
  columnar::Buffer records_;
  std::array<std::uint32_t, kRows + 1> bounds_{};
  std::size_t count_ = 0;
  std::size_t next_ = 0;
  std::uint64_t rows_ = 0;  // That it has given.
  Window window_;
};

class BatchStream final : public SortedInput {
 public:
  BatchStream(SortedBatches batches, const columnar::RowFormat& format, const Schema& schema,
              Meter& meter)
      : batches_(std::move(batches)), format_(format), schema_(schema), meter_(meter) {}

  [[nodiscard]] Extent extent() const override { return {.bytes = batches_.size_bytes}; }
  [[nodiscard]] MergeLoad load() const override {
    return {.weight = batches_.size_bytes,
            .thread_bytes = batches_.memory_bytes + Window::fixed_bytes(schema_.order, 0),
            .window_units = Window::units(schema_.order),
            .streams = 1};
  }
  std::unique_ptr<Source> open(Workspace& /*workspace*/,
                               const SourceOptions& options) const override {
    return std::make_unique<BatchSource>(batches_, format_, schema_, meter_, options.window_bytes);
  }

 private:
  const SortedBatches batches_;
  const columnar::RowFormat& format_;
  const Schema& schema_;
  Meter& meter_;
};

}  // namespace

std::unique_ptr<SortedInput> make_sorted_input(SortedBatches batches,
                                               const columnar::RowFormat& format,
                                               const Schema& schema, Meter& meter) {
  return std::make_unique<BatchStream>(std::move(batches), format, schema, meter);
}

}  // namespace spillway::detail
