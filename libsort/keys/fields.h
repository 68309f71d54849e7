// Finds GNU sort's keys in a line.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "libsort/keys/key_spec.h"
#include "libsort/keys/key_type.h"
#include "libsort/keys/locale.h"

namespace spillway {

// Records must be followed by slack.
class Fields {
 public:
  // Without a separator, a field is some blanks and the non-blanks after them.
  Fields(std::optional<char> separator, LocalePointer locale)
      : separator_(separator), locale_(std::move(locale)) {}

  [[nodiscard]] std::string_view key(std::string_view record, const KeySpec& spec) const;
  // The same for a group of records.
  void find_keys(std::span<const std::string_view> records, const KeySpec& spec,
                 std::string_view* keys) const;

  // Where `position` lies in the field at `at`. It may be past that field, but not past `end`.
  [[nodiscard]] const char* move_within(const char* at, const char* end,
                                        const KeySpec::Position& position) const {
    if (position.skips_blanks) at = locale_->skip_blanks(at, end);
    return at + std::min<std::size_t>(position.offset, end - at);
  }

 private:
  [[nodiscard]] bool may_be_near(const KeySpec& spec) const;
  [[nodiscard]] const char* field_end(const char* at, const char* end) const;
  [[nodiscard]] const char* skip_fields(const char* at, const char* end, std::size_t count) const;
  [[nodiscard]] const char* skip_many_fields(const char* at, const char* end,
                                             std::size_t count) const;

  std::optional<char> separator_;
  LocalePointer locale_;
};

}  // namespace spillway
