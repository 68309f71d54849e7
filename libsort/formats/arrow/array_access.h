// Reads the buffers of an imported array, which need not be aligned and have no slack. A position
// counts from the start of the buffers, and so includes the array's offset.
#pragma once

#include "libsort/formats/arrow/array_builder.h"

namespace spillway::columnar {

// Error (bad_input), for an array that breaks the rules of its type.
[[noreturn]] void fail_on_array(const Field& field, const char* problem);

inline const char* buffer_of(const ArrowArray& array, std::size_t number) {
  return static_cast<const char*>(array.buffers[number]);
}

inline bool bit_at(const char* bits, std::int64_t position) {
  return (bits[position >> 3] >> (position & 7) & 1) != 0;
}

template <typename T>
T value_at(const char* values, std::int64_t position) {
  return load<T>(values + position * static_cast<std::int64_t>(sizeof(T)));
}

// An offset, an index or the end of a run. One that is negative comes out too large.
inline std::uint64_t integer_at(const char* values, std::int64_t position, const Field& type) {
  const bool is_signed = type.kind != Kind::unsigned_integer;
  switch (type.width) {
    case 1:
      return is_signed ? value_at<std::int8_t>(values, position)
                       : value_at<std::uint8_t>(values, position);
    case 2:
      return is_signed ? value_at<std::int16_t>(values, position)
                       : value_at<std::uint16_t>(values, position);
    case 4:
      return is_signed ? std::int64_t{value_at<std::int32_t>(values, position)}
                       : value_at<std::uint32_t>(values, position);
    default:
      return value_at<std::uint64_t>(values, position);
  }
}

// For a type that has validity.
class Validity {
 public:
  explicit Validity(const ArrowArray& array)
      : bits_(array.null_count != 0 ? buffer_of(array, 0) : nullptr) {}

  [[nodiscard]] bool may_have_nulls() const { return bits_ != nullptr; }
  [[nodiscard]] bool is_null(std::int64_t position) const {
    return bits_ != nullptr && !bit_at(bits_, position);
  }

 private:
  const char* bits_;
};

// The entry of its dictionary that a position which is not null refers to.
inline std::int64_t entry_at(const Field& field, const ArrowArray& array, std::int64_t position) {
  const std::uint64_t entry = integer_at(buffer_of(array, 1), position, field);
  if (entry >= static_cast<std::uint64_t>(array.dictionary->length))
    fail_on_array(field, "an index lies outside its dictionary");
  return static_cast<std::int64_t>(entry);
}

// The run that holds a position.
std::int64_t run_at(const Field& field, const ArrowArray& array, std::int64_t position);

// The layouts of strings and binaries. Slack must follow a text that is appended.

template <typename Offset>
class OffsetTexts {
 public:
  static constexpr bool kIsContiguous = true;

  explicit OffsetTexts(const ArrowArray& array)
      : offsets_(buffer_of(array, 1)), data_(buffer_of(array, 2)) {}

  [[nodiscard]] std::string_view at(std::int64_t position) const {
    return between(position, position + 1);
  }
  [[nodiscard]] std::string_view between(std::int64_t first, std::int64_t last) const {
    const auto begin = value_at<Offset>(offsets_, first);
    return {data_ + begin, static_cast<std::size_t>(value_at<Offset>(offsets_, last)) -
                               static_cast<std::size_t>(begin)};
  }
  static void append(ArrayBuilder& builder, std::string_view text) {
    copy_with_slack(builder.data.extend(text.size()), text.data(), text.size());
    builder.values.push(static_cast<Offset>(builder.data.size()));
  }

 private:
  const char* offsets_;
  const char* data_;
};

// A view has a size, and then the text if that is short, or else its first four bytes, the number
// of its buffer and its offset.
class ViewTexts {
 public:
  static constexpr bool kIsContiguous = false;

  explicit ViewTexts(const ArrowArray& array)
      : array_(array), validity_(array), views_(buffer_of(array, 1)) {}

  // The view of a null may point anywhere.
  [[nodiscard]] std::string_view at(std::int64_t position) const {
    const char* const view = views_ + kViewBytes * position;
    const std::size_t size = validity_.is_null(position) ? 0 : load<std::uint32_t>(view);
    if (size <= kInlineBytes) return {view + 4, size};
    return {buffer_of(array_, 2 + load<std::uint32_t>(view + 8)) + load<std::uint32_t>(view + 12),
            size};
  }
  static void append(ArrayBuilder& builder, std::string_view text) {
    char* const view = builder.values.extend(kViewBytes);
    store(view, static_cast<std::uint32_t>(text.size()));
    if (text.size() <= kInlineBytes) {
      constexpr Vector kPlaces = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
      store(view + 4, load<Vector>(text.data()) & (kPlaces < static_cast<char>(text.size())));
      return;
    }
    store(view + 4, load<std::uint32_t>(text.data()));
    store(view + 8, std::uint64_t{builder.data.size()} << 32);
    copy_with_slack(builder.data.extend(text.size()), text.data(), text.size());
  }

 private:
  static constexpr std::int64_t kViewBytes = 16;
  static constexpr std::size_t kInlineBytes = 12;

  const ArrowArray& array_;
  Validity validity_;
  const char* views_;
};

// Makes a `Codec<Texts>` for the field's layout of texts.
template <typename Base, template <typename> typename Codec, typename Argument>
std::unique_ptr<Base> make_for_texts(const Field& field, const Argument& argument) {
  if (field.layout == Layout::text_view) return std::make_unique<Codec<ViewTexts>>(argument);
  if (field.width == 4) return std::make_unique<Codec<OffsetTexts<std::int32_t>>>(argument);
  return std::make_unique<Codec<OffsetTexts<std::int64_t>>>(argument);
}

// Keeps the sum of a row's sizes from wrapping, so that an absurd one is refused as too long.
inline std::uint64_t capped(std::uint64_t size_bytes) {
  return std::min<std::uint64_t>(size_bytes, 4 * kGiB);
}

}  // namespace spillway::columnar
