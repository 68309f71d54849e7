// How records become packed ones, which all have one width and begin with bytes that compare as
// their keys do. Those need no metadata, and are sorted by radix wherever others are merged.
#pragma once

#include <optional>
#include <span>
#include <utility>

#include "libsort/base/instruction_set.h"
#include "libsort/keys/plain_integers.h"
#include "libsort/records/sorted_record.h"

namespace spillway {

// Records in the order they arrived. Record n lies from bounds[n] to bounds[n + 1], and ends with
// `suffix_bytes` of a terminator or a trailer.
struct Unpacked {
  const char* bytes = nullptr;
  std::span<const std::uint32_t> bounds;
  std::size_t suffix_bytes = 0;
};

class Packing {
 public:
  enum class Form {
    verbatim,  // All records have the width already.
    integer,   // Only those pack that are plain integers, before any trailer.
  };

  // Wider records gain nothing, since copying them is all the work.
  static constexpr std::size_t kMostBytes = 256;
  static constexpr std::size_t kMostTrailerBytes = 8;
  // Where one record is unpacked to.
  static constexpr std::size_t kRoomBytes = kIntegerRoomBytes + kMostTrailerBytes;
  using Room = std::array<char, kRoomBytes + kSlackBytes>;

  // Nothing if the records are too wide.
  static std::optional<Packing> verbatim(std::size_t record_bytes, std::size_t key_bytes,
                                         bool descending = false);
  static Packing integers(std::size_t trailer_bytes, bool descending = false);

  [[nodiscard]] Form form() const { return form_; }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t key_bytes() const { return key_bytes_; }
  [[nodiscard]] std::size_t most_plain_bytes() const {
    return form_ == Form::verbatim ? width_ : kRoomBytes;
  }

  // Gives up to eight bytes of a packed record's key as an integer in the key's order.
  class Digit {
   public:
    Digit(const Packing& packing, std::size_t offset)
        : offset_(offset),
          mask_(UINT64_MAX << 8 * (8 - std::min<std::size_t>(packing.key_bytes_ - offset, 8))),
          flip_(packing.descending_ ? UINT64_MAX : 0) {}

    std::uint64_t operator()(const char* record) const {
      return (load_big_endian(record + offset_) ^ flip_) & mask_;
    }
    // Writes those bytes back, and others up to eight.
    void put(std::uint64_t digit, char* record) const {
      store_big_endian(record + offset_, digit ^ flip_);
    }

   private:
    std::size_t offset_;
    std::uint64_t mask_;
    std::uint64_t flip_;
  };

  // Of two packed records: -1, 0 or 1.
  [[nodiscard]] int compare(const char* a, const char* b) const {
    return compare_at(a, b, mismatch(a, b, 0, key_bytes_ - 1));
  }
  // The same by one byte.
  [[nodiscard]] int compare_at(const char* a, const char* b, std::size_t at) const {
    const int sign = three_way<unsigned char>(a[at], b[at]);
    return descending_ ? -sign : sign;
  }

  struct Packed {
    const char* records = nullptr;
    std::size_t misfits = 0;
  };
  // Packs the records that allow it, where they lie or else into `room`, and lists the numbers of
  // the others in `misfits`. Both have space for all. It gives up at more than `most_misfits`.
  std::optional<Packed> pack(const Unpacked& records, char* room, std::uint32_t* misfits,
                             std::size_t most_misfits) const;

  // The result lies where the packed record does, or in `room`.
  [[nodiscard]] std::string_view unpack(const char* packed, Room& room) const {
    return form_ == Form::verbatim ? std::string_view(packed, width_) : print(packed, room.data());
  }
  // The same in place. `room` has kRoomBytes for each, and slack.
  void unpack(std::span<SortedRecord> records, char* room) const;

  // The size of so many sorted records once they are unpacked.
  [[nodiscard]] std::uint64_t plain_bytes(const char* packed, std::size_t count) const;

 private:
  Packing(Form form, std::size_t width, std::size_t key_bytes, bool descending)
      : form_(form), width_(width), key_bytes_(key_bytes), descending_(descending) {}

  std::string_view print(const char* packed, char* room) const {
    char* const trailer = room + kIntegerRoomBytes;
    std::memcpy(trailer, packed + kPackedIntegerBytes, kMostTrailerBytes);
    return {PlainInteger(packed).print(trailer), trailer + (width_ - kPackedIntegerBytes)};
  }

  Form form_;
  std::size_t width_;
  std::size_t key_bytes_;
  bool descending_;
};

// Copies what place_of(record) points to, for each record, to `out`. Reads and writes into the
// slack.
template <typename Record, typename PlaceOf>
void gather_packed(std::span<Record> records, std::size_t width, PlaceOf place_of, char* out) {
  const auto gather = [=](auto copy) {
    char* to = out;
    for (const Record& record : records) copy(std::exchange(to, to + width), place_of(record));
  };
  run_hot_loop([=] {
    if (width <= sizeof(std::uint64_t))
      return gather([](char* to, const char* from) { store(to, load<std::uint64_t>(from)); });
    gather([width](char* to, const char* from) { copy_with_slack(to, from, width); });
  });
}

}  // namespace spillway
