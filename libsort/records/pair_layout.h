// How the engine stores a key, a value and a partition as one record:
//
//   partition   key   value   u32(bytes of partition and key)
//
// The partition is big-endian, and absent if there is only one. So byte order on the front of a
// record is order by partition and then by key, which needs no words, and runs can omit what
// neighbours share.
#pragma once

#include "libsort/keys/order.h"

namespace spillway {

class PairLayout {
 public:
  explicit PairLayout(std::uint32_t partitions)
      : partition_bytes_((std::bit_width(partitions - 1) + 7) / 8) {}

  [[nodiscard]] std::size_t record_bytes(std::string_view key, std::string_view value) const {
    return partition_bytes_ + key.size() + value.size() + kSizeBytes;
  }

  // Fills all of record_bytes() but the partition, and returns the key's copy.
  std::string_view write(char* record, std::string_view key, std::string_view value) const {
    char* const key_copy = record + partition_bytes_;
    char* const value_copy = copy_exactly(key_copy, key);
    store(copy_exactly(value_copy, value), static_cast<std::uint32_t>(value_copy - record));
    return {key_copy, key.size()};
  }
  void set_partition(char* record, std::uint32_t partition) const {
    for (std::size_t at = partition_bytes_; at-- > 0; partition >>= 8) {
      record[at] = static_cast<char>(partition);
    }
  }

  [[nodiscard]] std::uint32_t partition(std::string_view record) const {
    const std::uint64_t front = __builtin_bswap32(load<std::uint32_t>(record.data()));
    return static_cast<std::uint32_t>(front >> (32 - 8 * partition_bytes_));
  }
  [[nodiscard]] std::string_view key(std::string_view record) const {
    return {record.data() + partition_bytes_, key_end(record)};
  }
  [[nodiscard]] static std::string_view value(std::string_view record) {
    return {key_end(record), record.end() - kSizeBytes};
  }

  // By partition, and then by these columns, which are shown only the key; without any, by its
  // bytes.
  [[nodiscard]] Order order_by(std::vector<std::unique_ptr<Column>> key_columns) const;

  // For bytes that come from outside.
  [[nodiscard]] bool is_sound(std::string_view record) const {
    if (record.size() < kSizeBytes) return false;
    const std::size_t front_bytes = load<std::uint32_t>(record.end() - kSizeBytes);
    return front_bytes >= partition_bytes_ && front_bytes <= record.size() - kSizeBytes;
  }

  static constexpr std::size_t kSizeBytes = sizeof(std::uint32_t);

 private:
  static const char* key_end(std::string_view record) {
    return record.data() + load<std::uint32_t>(record.end() - kSizeBytes);
  }

  std::size_t partition_bytes_;
};

}  // namespace spillway
