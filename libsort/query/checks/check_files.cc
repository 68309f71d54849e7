#include "libsort/query/checks/check_files.h"
#include "libsort/query/checks/bound_files.h"
#include "libsort/query/pipeline.h"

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

  void restart() { has_last_ = false; }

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
  Checker(const InputFormat& format, const Pipeline& pipeline, bool unique, Check check)
      : format_(format),
        order_(pipeline.rules().schema.order),
        mapper_(pipeline.mappers(0) ? pipeline.mappers(0)() : nullptr),
        unique_(unique),
        check_(check) {
    result_.terminator.assign(format_.framing.terminator_bytes(), format_.framing.terminator);
  }

  // Returns whether to go on.
  bool read(const Chunk& chunk, std::string_view path) {
    if (path.data() != path_.data()) number_ = format_.header_records;
    if (check_ == Check::each_directory &&
        path.substr(0, path.rfind('/')) != path_.substr(0, path_.rfind('/')))
      order_.restart();
    path_ = path;
    if (!mapper_) {
      RecordScanner(format_.framing).for_each(chunk.records, [&](std::string_view record) {
        return visit(chunk, record, record);
      });
      order_.keep_last();
    }
    for (std::size_t offset = 0; mapper_ && offset < chunk.records.size() && !is_done();
         order_.keep_last()) {
      mapped_.clear();
      offset += mapper_->map(chunk, offset, SIZE_MAX, mapped_).input.bytes;
      for (std::size_t i = 0; i < mapped_.size() && visit(chunk, mapped_.origin(i), mapped_[i]);
           ++i) {
      }
    }
    return !is_done();
  }

  [[nodiscard]] bool is_done() const {
    return check_ == Check::first_disorder && result_.disorders > 0;
  }
  CheckResult take_result() { return std::move(result_); }

 private:
  // `sorted` is the record as the order sees it. Returns whether to go on.
  bool visit(const Chunk& chunk, std::string_view record, std::string_view sorted) {
    ++number_;
    if (check_ != Check::first_disorder) {
      result_.checksum.add({record.data(), record.size() + result_.terminator.size()}, {});
      if (check_ == Check::checksum_only) return true;
    }
    const int sign = order_.follow(sorted);
    if (sign < 0) return true;
    result_.repeated_keys += sign == 0 ? 1 : 0;
    if ((sign == 0 && !unique_) || ++result_.disorders > 1) return true;
    const std::uint64_t line =
        format_.is_table ? chunk.line_at(record.data() - chunk.records.data()) : number_;
    result_.first_disorder = {std::string(path_), line, std::string(record)};
    return !is_done();
  }

  const InputFormat& format_;
  OrderCheck order_;
  const std::unique_ptr<RecordMapper> mapper_;
  RecordList mapped_{RecordList::Origins::kept};
  std::string_view path_;
  std::uint64_t number_ = 0;  // Of the record in that file.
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
  BoundFiles files(paths, options, settings);
  const Side& side = files.bind();
  const Pipeline pipeline(options, {&side, 1}, files.header(), {});
  Checker checker(side.format, pipeline, options.unique, check);
  files.read(std::bind_front(&Checker::read, &checker));
  const std::shared_ptr<PathCheck>& path_check = pipeline.keying(0).path_check;
  if (needs_all_paths && !checker.is_done() && path_check) path_check->refuse_absent(paths.size());
  return checker.take_result();
}

}  // namespace spillway
