#include "libsort/query/operators/keying.h"

namespace spillway {
namespace {

// A bijection in which each bit of the result depends on every bit of `value`. The constants are
// those of SplitMix64.
std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ value >> 30) * 0xbf58'476d'1ce4'e5b9;
  value = (value ^ value >> 27) * 0x94d0'49bb'1331'11eb;
  return value ^ value >> 31;
}

class KeyingMapper final : public RecordMapper {
 public:
  explicit KeyingMapper(const Keying& keying)
      : keying_(keying), reader_(keying.make_reader ? keying.make_reader() : nullptr) {}

  void map(std::string_view record, std::uint64_t position, RecordList& out) override {
    const std::vector<CellOrder>& keys = keying_.keys;
    std::span<const Cell> cells;
    if (reader_) {
      if (keying_.trailer == Keying::Trailer::flags && reader_->is_blank(record)) return;
      cells = reader_->read(record);
    }
    std::size_t most_bytes = record.size() + stored_key_bytes(0);
    for (const Cell& cell : cells) most_bytes += stored_key_bytes(cell.text.size());
    char* at = out.reserve(most_bytes);
    char flags = keying_.flags;
    if (keying_.trailer == Keying::Trailer::flags && keys.empty() && record.ends_with('\r')) {
      record.remove_suffix(1);
      flags |= kHadReturn;
    }
    for (std::size_t i = 0; i < keys.size(); ++i) {
      at = store_key(keys[i], cells[i], at);
      if (keying_.needs_all_keys && keys[i].lacks_value(cells[i])) flags |= kMatchesNothing;
    }
    if (keying_.random && !keys.empty()) {
      at = store_number_key((*keying_.random)(position), at);
    } else if (keying_.random) {
      store(at, (*keying_.random)(position));
      at += sizeof position;
    }
    copy_with_slack(at, record.data(), record.size());
    at += record.size();
    store<std::uint64_t>(at, keying_.trailer == Keying::Trailer::position ? position
                             : keying_.trailer == Keying::Trailer::flags  ? flags
                                                                          : 1);
    out.commit(at + keying_.trailer_bytes());
  }

 private:
  const Keying keying_;
  const std::unique_ptr<CellReader> reader_;
};

}  // namespace

RandomKeys::RandomKeys(std::uint64_t seed)
    : first_(scramble(~seed)), second_(scramble(first_ + 1)) {}

std::uint64_t RandomKeys::operator()(std::uint64_t position) const {
  return scramble(scramble(position ^ first_) + second_);
}

Order Keying::order(bool tells_records_apart) const {
  if (keys.empty()) return {{}, {Tail::Extent::prefix, sizeof(std::uint64_t)}};
  return {stored_columns(keys, random.has_value()),
          {tells_records_apart ? Tail::Extent::record : Tail::Extent::none}};
}

MapperFactory Keying::mappers() const {
  return [keying = *this] { return std::make_unique<KeyingMapper>(keying); };
}

Keying::Unwrap::Unwrap(const Keying& keying)
    : stored_keys_(keying.keys.empty() ? 0 : keying.keys.size() + (keying.random ? 1 : 0)),
      prefix_bytes_(keying.random ? sizeof(std::uint64_t) : 0),
      trailer_bytes_(keying.trailer_bytes()) {}

}  // namespace spillway
