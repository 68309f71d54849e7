#include "libsort/query/check_files.h"

#include <libdeflate.h>

#include <cinttypes>
#include <cstdio>

namespace spillway {
namespace {

// Compares each record with the one before it.
class OrderCheck {
 public:
  explicit OrderCheck(const Order& order) : order_(order), words_(2 * order.max_encoded_words()) {}

  // The sign of the record before against `record`; negative for the first.
  int follow(std::string_view record) {
    half_ ^= 1;
    Word* const words = words_.data() + half_ * order_.max_encoded_words();
    const Keyed keyed{record, {words, order_.encode(record, words)}};
    const int sign = has_last_ ? order_.compare(last_, keyed).sign : -1;
    last_ = keyed;
    has_last_ = true;
    return sign;
  }

  // Call it before the last record's memory is reused.
  void keep_last() {
    if (!has_last_ || last_.record.data() == copy_.data()) return;
    copy_.grow_to(last_.record.size());
    last_.record = {copy_.data(), last_.record.copy(copy_.data(), last_.record.size())};
  }

 private:
  const Order& order_;
  std::vector<Word> words_;
  std::size_t half_ = 0;
  bool has_last_ = false;
  Keyed last_;
  Pages copy_;
};

class Checker {
 public:
  Checker(const InputSet& inputs, const Pipeline& pipeline, bool unique, Check check)
      : format_(inputs.format()),
        order_(pipeline.rules().schema.order),
        mapper_(pipeline.mappers(0) ? pipeline.mappers(0)() : nullptr),
        unique_(unique),
        check_(check) {
    result_.terminator.assign(format_.framing.terminator_bytes(), format_.framing.terminator);
  }

  void read(RecordReader& reader, std::string_view path) {
    std::uint64_t number = format_.header_records;
    for (Chunk chunk; !is_done() && reader.next(chunk, SIZE_MAX); order_.keep_last()) {
      RecordScanner(format_.framing).for_each(chunk.records, [&](std::string_view record) {
        const std::size_t offset = record.data() - chunk.records.data();
        try {
          ++number;
          if (visit(record, chunk.position_at(offset))) return true;
          if (!result_.first_disorder) {
            const std::uint64_t line =
                format_.is_table ? chunk.line_at(offset, format_.framing) : number;
            result_.first_disorder = {std::string(path), line, std::string(record)};
          }
          return !is_done();
        } catch (const Error& error) {
          throw chunk.blame(error, offset, format_.framing);
        }
      });
    }
  }

  [[nodiscard]] bool is_done() const {
    return check_ == Check::first_disorder && result_.disorders > 0;
  }
  CheckResult take_result() { return std::move(result_); }

 private:
  // Returns false if the record is out of order.
  bool visit(std::string_view record, std::uint64_t position) {
    if (mapper_) {
      order_.keep_last();
      mapped_.clear();
      mapper_->map(record, position, mapped_);
      if (mapped_.size() == 0) return true;
    }
    if (check_ != Check::first_disorder) {
      result_.checksum.add({record.data(), record.size() + result_.terminator.size()}, {});
      if (check_ == Check::checksum_only) return true;
    }
    const int sign = order_.follow(mapper_ ? mapped_[0] : record);
    if (sign < 0) return true;
    result_.repeated_keys += sign == 0 ? 1 : 0;
    const bool in_order = sign == 0 && !unique_;
    result_.disorders += in_order ? 0 : 1;
    return in_order;
  }

  const InputFormat& format_;
  OrderCheck order_;
  const std::unique_ptr<RecordMapper> mapper_;
  RecordList mapped_;
  const bool unique_;
  const Check check_;
  CheckResult result_;
};

}  // namespace

void RecordChecksum::add(std::string_view record, std::string_view terminator) {
  std::uint32_t crc = libdeflate_crc32(0, record.data(), record.size());
  if (!terminator.empty()) crc = libdeflate_crc32(crc, terminator.data(), terminator.size());
  low_ += crc;
  high_ += low_ < crc ? 1 : 0;
  ++records_;
}

std::string RecordChecksum::hex() const {
  std::array<char, 33> digits;
  std::snprintf(digits.data(), digits.size(), "%" PRIx64 "%016" PRIx64, high_, low_);
  const std::string_view padded = digits.data();
  return std::string(padded.substr(std::min(padded.find_first_not_of('0'), padded.size() - 1)));
}

CheckResult check_files(const std::vector<std::string>& paths, RecordOptions options,
                        const Settings& settings, Check check) {
  // A limit may have cut off all records that have one of the paths.
  const bool needs_all_paths = options.result.limit == UINT64_MAX;
  options.result = {};
  const WaitObserver unobserved;
  std::vector<InputFile> files = survey(paths, options);
  peek_at_first_pipe(files, options, unobserved);
  Demands demands{.files_to_merge = 1};
  add_demands(files, demands);
  Context context(make_plan(settings, demands), {});
  InputSet inputs(context, files, options, InputSet::Use::one_each, unobserved);
  const std::array sides = {inputs.side()};
  const Pipeline pipeline(options, sides, false, "");
  Checker checker(inputs, pipeline, options.unique, check);
  for (std::size_t file = 0; file < files.size() && !checker.is_done(); ++file) {
    checker.read(*inputs.open(file), files[file].path);
  }
  if (needs_all_paths && !checker.is_done()) inputs.refuse_absent_paths();
  return checker.take_result();
}

}  // namespace spillway
