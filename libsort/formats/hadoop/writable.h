// Hadoop's types of keys and values. Everything here works on their serialized form, so a record
// is never turned into objects.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace spillway {

// There is one static Writable for each type, so their addresses can be compared. Functions that
// take `out` append to it. All but is_valid and parse require valid serialized bytes.
struct Writable {
  std::string_view name;
  std::string_view hadoop_class;
  std::string_view printed_form;  // For messages: "true or false".

  bool (*is_valid)(std::string_view serialized);
  // Hadoop's raw comparator: -1, 0 or 1.
  int (*compare)(std::string_view a, std::string_view b);
  // Bytes that order under memcmp, shorter first, exactly as compare() does. Those of text and
  // bytes are not terminated, so nothing may follow them in a key.
  void (*encode)(std::string_view serialized, std::string& out);
  // Java's hashCode().
  std::int32_t (*hash)(std::string_view serialized);
  // Java's toString().
  void (*print)(std::string_view serialized, std::string& out);
  // The inverse of print(). Returns false, leaving `out` unspecified, if `text` is no such value.
  bool (*parse)(std::string_view text, std::string& out);
};

std::span<const Writable> all_writables();

// Takes a short name in any letter case, or a class name with or without its package. Throws Error
// (invalid_argument), listing the names, for anything else.
const Writable& find_writable(std::string_view name);

// The type of that exact class, else opaque_writable().
const Writable& writable_of_class(std::string_view hadoop_class);

// Stands for an application's own class: any bytes, ordered as bytes and printed in hex.
const Writable& opaque_writable();

// HashPartitioner's rule.
inline std::uint32_t hash_partition(std::int32_t hash, std::uint32_t partitions) {
  return static_cast<std::uint32_t>(hash & INT32_MAX) % partitions;
}

}  // namespace spillway
