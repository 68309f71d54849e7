#include "libsort/records/packing.h"

#include <cassert>

namespace spillway {
namespace {

// For a text that has too little before it.
[[gnu::noinline]] bool pack_first_integer(std::string_view text, char* out) {
  std::array<char, 2 * kIntegerLookBackBytes + 1> copy{};
  char* const start = &copy[kIntegerLookBackBytes];
  return pack_integer({start, text.copy(start, kIntegerLookBackBytes)}, out);
}

// Returns the number of misfits, and stops once there are too many.
template <bool kHasTrailer>
std::size_t pack_integers(const Unpacked& records, std::size_t width, char* room,
                          std::uint32_t* misfits, std::size_t most_misfits) {
  return run_hot_loop([&] {
    const auto [bytes, bounds, suffix_bytes] = records;
    const std::size_t step = kHasTrailer ? width : kPackedIntegerBytes;
    std::size_t count = 0;
    char* out = room;
    for (std::size_t number = 0; number + 1 < bounds.size(); ++number) {
      const std::size_t end = bounds[number + 1] - suffix_bytes;
      const std::string_view text(bytes + bounds[number], bytes + end);
      if (end < kIntegerLookBackBytes ? pack_first_integer(text, out) : pack_integer(text, out))
          [[likely]] {
        if (kHasTrailer)
          std::memcpy(out + kPackedIntegerBytes, text.end(), Packing::kMostTrailerBytes);
        out += step;
      } else {
        misfits[count++] = static_cast<std::uint32_t>(number);
        if (count > most_misfits) break;
      }
    }
    return count;
  });
}

}  // namespace

std::optional<Packing> Packing::verbatim(std::size_t record_bytes, std::size_t key_bytes,
                                         bool descending) {
  assert(key_bytes > 0 && key_bytes <= record_bytes);
  if (record_bytes > kMostBytes) return std::nullopt;
  return Packing(Form::verbatim, record_bytes, key_bytes, descending);
}

Packing Packing::integers(std::size_t trailer_bytes, bool descending) {
  assert(trailer_bytes <= kMostTrailerBytes);
  return {Form::integer, kPackedIntegerBytes + trailer_bytes, kPackedIntegerBytes, descending};
}

std::optional<Packing::Packed> Packing::pack(const Unpacked& records, char* room,
                                             std::uint32_t* misfits,
                                             std::size_t most_misfits) const {
  const std::span<const std::uint32_t> bounds = records.bounds;
  if (form_ == Form::verbatim) {
    if (bounds.back() - bounds.front() != (bounds.size() - 1) * width_) return std::nullopt;
    return Packed{records.bytes + bounds.front()};
  }
  const std::size_t found = width_ == kPackedIntegerBytes
                                ? pack_integers<false>(records, width_, room, misfits, most_misfits)
                                : pack_integers<true>(records, width_, room, misfits, most_misfits);
  return found > most_misfits ? std::nullopt : std::optional(Packed{room, found});
}

void Packing::unpack(std::span<SortedRecord> records, char* room) const {
  if (form_ == Form::verbatim) return;
  run_hot_loop([&] {
    const Packing packing = *this;
    char* out = room;
    for (SortedRecord& record : records) {
      const std::string_view text =
          packing.print(record.data, std::exchange(out, out + kRoomBytes));
      record.data = text.data();
      record.size = text.size();
    }
  });
}

// Between two integers of one sign and one length, all have that length.
std::uint64_t Packing::plain_bytes(const char* packed, std::size_t count) const {
  if (form_ == Form::verbatim || count == 0) return count * width_;
  const PlainInteger first(packed);
  const PlainInteger last(packed + (count - 1) * width_);
  if (first.has_minus == last.has_minus && first.digits() == last.digits())
    return count * (first.size() + width_ - kPackedIntegerBytes);
  return plain_bytes(packed, count / 2) +
         plain_bytes(packed + count / 2 * width_, count - count / 2);
}

}  // namespace spillway
