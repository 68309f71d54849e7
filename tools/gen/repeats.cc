#include "tools/gen/repeats.h"

#include <cmath>
#include <string>
#include <vector>

#include "tools/gen/random_generator.h"

namespace spillway::gen {
namespace {

// To a 256th of the exponent. Unlike pow(), square roots and products round alike on every
// platform.
double power(double base, double exponent) {
  const auto steps = static_cast<unsigned>(std::lround(exponent * 256));
  double result = 1;
  for (unsigned whole = 0; whole < steps / 256; ++whole) result *= base;
  for (unsigned bit = 128; bit > 0; bit /= 2) {
    base = std::sqrt(base);
    if ((steps & bit) != 0) result *= base;
  }
  return result;
}

class RepeatingRecords final : public RandomGenerator {
 public:
  RepeatingRecords(std::unique_ptr<Generator> records, const Repeats& repeats, std::uint64_t seed)
      : RandomGenerator(~seed),
        records_(std::move(records)),
        repeats_(repeats),
        weights_to_(
            std::clamp<std::size_t>((256U << 20) / records_->most_record_bytes(), 1, 1U << 18)),
        kept_(repeats.share ? 0 : weights_to_.size()) {
    double sum = 0;
    for (std::size_t rank = 0; rank < weights_to_.size(); ++rank)
      weights_to_[rank] = sum += 1 / power(static_cast<double>(rank + 1), repeats.skew);
  }

  [[nodiscard]] std::string_view header() const override { return records_->header(); }
  [[nodiscard]] std::size_t most_record_bytes() const override {
    return records_->most_record_bytes();
  }

  void write_record(Cursor& out) override {
    if (repeats_.share && (kept_.empty() || fraction() >= *repeats_.share))
      return keep(write_new(out));
    std::string& record = kept_[draw_rank()];
    if (record.empty()) {
      record = write_new(out);
    } else {
      out.text(record);
    }
  }

 private:
  double fraction() { return static_cast<double>(random_.next() >> 11) * 0x1p-53; }

  std::size_t draw_rank() {
    const auto last = weights_to_.begin() + static_cast<std::ptrdiff_t>(kept_.size() - 1);
    return std::upper_bound(weights_to_.begin(), last, fraction() * *last) - weights_to_.begin();
  }

  std::string_view write_new(Cursor& out) {
    const char* const begin = out.position();
    records_->write_record(out);
    return {begin, static_cast<std::size_t>(out.position() - begin)};
  }

  // Without a skew, every record so far is equally likely to be among the kept. With one, the
  // frequent records stay the same.
  void keep(std::string_view record) {
    const std::uint64_t place = random_.below(++seen_);
    if (kept_.size() < weights_to_.size()) {
      kept_.emplace_back(record);
    } else if (repeats_.skew == 0 && place < kept_.size()) {
      kept_[place] = record;
    }
  }

  const std::unique_ptr<Generator> records_;
  const Repeats repeats_;
  std::vector<double> weights_to_;  // By rank, with those of all before it.
  std::vector<std::string> kept_;
  std::uint64_t seen_ = 0;
};

}  // namespace

std::unique_ptr<Generator> with_repeats(std::unique_ptr<Generator> records, const Repeats& repeats,
                                        std::uint64_t seed) {
  return std::make_unique<RepeatingRecords>(std::move(records), repeats, seed);
}

}  // namespace spillway::gen
