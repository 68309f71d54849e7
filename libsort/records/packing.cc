#include "libsort/records/packing.h"

#include <cassert>

namespace spillway {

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
  const std::size_t found = run_hot_loop([=, width = width_] {
    std::size_t count = 0;
    char* out = room;
    for (std::uint32_t number = 0; number + 1 < bounds.size() && count <= most_misfits; ++number) {
      const std::string_view text(records.bytes + bounds[number],
                                  bounds[number + 1] - bounds[number] - records.suffix_bytes);
      if (!pack_integer(text, out)) [[unlikely]] {
        misfits[count++] = number;
        continue;
      }
      std::memcpy(out + kPackedIntegerBytes, text.end(), kMostTrailerBytes);
      out += width;
    }
    return count;
  });
  return found > most_misfits ? std::nullopt : std::optional(Packed{room, found});
}

void Packing::unpack(std::span<SortedRecord> records, char* room) const {
  if (form_ == Form::verbatim) return;
  run_hot_loop([records, room, packing = *this] {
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
  Room room;
  const char* const last = packed + (count - 1) * width_;
  const std::size_t size = unpack(packed, room).size();
  if (unpack(last, room).size() == size && (*packed ^ *last) >= 0) return count * size;
  return plain_bytes(packed, count / 2) +
         plain_bytes(packed + count / 2 * width_, count - count / 2);
}

}  // namespace spillway
