// Maps each record to itself, with keys before it and a trailer after it.
//
//   stored keys | random key | record | trailer
//
// A random key that stands alone is eight plain bytes, so that a shuffle is a sort in byte order.
#pragma once

#include "libsort/keys/stored_keys.h"
#include "libsort/records/cell_reader.h"
#include "libsort/records/record_mapper.h"

namespace spillway {

// A different number for each position, as if drawn at random.
class RandomKeys {
 public:
  explicit RandomKeys(std::uint64_t seed);
  std::uint64_t operator()(std::uint64_t position) const;

 private:
  std::uint64_t first_;
  std::uint64_t second_;
};

// The flags in the trailer of a join's record.
constexpr char kIsRight = 1;
constexpr char kMatchesNothing = 2;
constexpr char kHadReturn = 4;  // The CR of a CRLF is no part of a line that is all key.

struct Keying {
  enum class Trailer {
    none,
    count,     // 1, in eight bytes.
    position,  // In eight bytes.
    flags,     // One byte. Blank records are dropped.
  };

  CellReaderFactory make_reader;  // May be empty if there are no keys.
  std::vector<CellOrder> keys;
  std::optional<RandomKeys> random;
  Trailer trailer = Trailer::none;
  char flags = 0;
  bool needs_all_keys = false;  // A record that lacks one gets kMatchesNothing.

  [[nodiscard]] std::size_t trailer_bytes() const {
    return trailer == Trailer::none ? 0 : trailer == Trailer::flags ? 1 : sizeof(std::uint64_t);
  }
  // Whether a mapped record is longer than the original.
  [[nodiscard]] bool adds_bytes() const {
    return !keys.empty() || random || trailer != Trailer::none;
  }
  // Of mapped records, if there are keys of either kind.
  [[nodiscard]] Order order(bool tells_records_apart) const;
  [[nodiscard]] MapperFactory mappers() const;

  // Finds the original in a mapped record.
  class Unwrap {
   public:
    explicit Unwrap(const Keying& keying);
    std::string_view operator()(std::string_view mapped) const {
      mapped.remove_suffix(trailer_bytes_);
      return stored_keys_ == 0 ? mapped.substr(prefix_bytes_)
                               : after_stored_keys(mapped, stored_keys_);
    }

   private:
    std::size_t stored_keys_;
    std::size_t prefix_bytes_;
    std::size_t trailer_bytes_;
  };
};

}  // namespace spillway
