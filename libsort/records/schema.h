// What every stage of a sort knows about its records.
#pragma once

#include <cstdint>
#include <string_view>

#include "libsort/base/bytes.h"
#include "libsort/keys/order.h"
#include "libsort/records/packing.h"

namespace spillway {

// Offsets within a batch are 32 bits, and a batch may hold one such record and many ordinary ones.
constexpr std::size_t kMaxRecordBytes = 2 * kGiB;

// How the records of one sort are laid out and ordered.
struct Schema {
  const Order& order;
  std::size_t trailer_bytes = 0;  // At the end of every record, and no part of its key.
  // Borrowed. If there is one, any combiner must treat packed records as it does the plain ones.
  const Packing* packing = nullptr;

  // True if only identical records tie, so that stability cannot be seen.
  [[nodiscard]] bool is_total() const { return order.is_total() && trailer_bytes == 0; }

  [[nodiscard]] std::string_view without_trailer(std::string_view record) const {
    return {record.data(), record.size() - trailer_bytes};
  }
};

struct Extent {
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;

  // A measure of work that empty records count towards too.
  [[nodiscard]] std::uint64_t weight() const { return records + bytes; }

  Extent& operator+=(const Extent& other) {
    records += other.records;
    bytes += other.bytes;
    return *this;
  }
};

}  // namespace spillway
