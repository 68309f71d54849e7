// Numbers the distinct values of a dictionary from 0, in the order that they are met.
#pragma once

#include <optional>
#include <vector>

#include "libsort/formats/arrow/buffer.h"

namespace spillway::columnar {

class ValueTable {
 public:
  static constexpr std::size_t kBytesPerValue = 24;  // Besides its own.

  [[nodiscard]] std::size_t size() const { return ends_.size() - 1; }
  // Slack follows it.
  [[nodiscard]] std::string_view at(std::size_t code) const {
    return {bytes_.data() + ends_[code], bytes_.data() + ends_[code + 1]};
  }
  [[nodiscard]] std::optional<std::uint32_t> find(std::string_view value) const;
  // For a value that it does not have.
  std::uint32_t add(std::string_view value);
  void clear();

 private:
  [[nodiscard]] std::size_t slot_of(std::string_view value) const;

  Buffer bytes_;
  std::vector<std::size_t> ends_{0};
  std::vector<std::uint32_t> slots_{0};  // Each 0, or 1 more than a code. At most half are taken.
};

}  // namespace spillway::columnar
