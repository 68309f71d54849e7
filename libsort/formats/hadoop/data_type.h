// A type of key or value as tasks hold it: Hadoop's serialized form without its length prefix.
//
// So a Text is just its bytes, which can be sorted, split and printed in place. The prefix is put
// back only where a file format wants it.
#pragma once

#include "libsort/formats/hadoop/java_bytes.h"
#include "libsort/formats/hadoop/writable.h"

namespace spillway {

class DataType {
 public:
  // Takes what find_writable() does. Any other name with a package is an application's own class,
  // which is opaque.
  explicit DataType(std::string_view name);

  // A short name where there is one.
  [[nodiscard]] std::string_view name() const { return is_opaque() ? class_ : stored_->name; }
  [[nodiscard]] const std::string& hadoop_class() const { return class_; }
  [[nodiscard]] std::string_view printed_form() const { return stored_->printed_form; }
  bool operator==(const DataType& other) const { return class_ == other.class_; }

  [[nodiscard]] bool is_text() const { return prefix_ == Prefix::vint; }
  [[nodiscard]] bool is_null() const { return stored_->name == "null"; }
  [[nodiscard]] bool is_opaque() const { return stored_ == &opaque_writable(); }
  // Then any bytes are a value, and they sort as bytes.
  [[nodiscard]] bool is_byte_string() const { return is_byte_string_; }

  // As Writable's functions.
  [[nodiscard]] bool is_valid(std::string_view bare) const {
    return is_byte_string_ || bare_->is_valid(bare);
  }
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const {
    return bare_->compare(a, b);
  }
  void encode(std::string_view bare, std::string& out) const { bare_->encode(bare, out); }
  [[nodiscard]] std::int32_t hash(std::string_view bare) const { return bare_->hash(bare); }

  // These return `bare` or `text` itself if the type is text, and otherwise fill `scratch`.
  [[nodiscard]] std::string_view print(std::string_view bare, std::string& scratch) const;
  [[nodiscard]] std::optional<std::string_view> parse(std::string_view text,
                                                      std::string& scratch) const;

  using PrefixBuffer = std::array<char, kMaxVlongBytes>;
  // What precedes `bare` in its serialized form.
  std::string_view prefix(std::string_view bare, PrefixBuffer& buffer) const {
    if (prefix_ == Prefix::vint) return encode_vlong(std::ssize(bare), buffer);
    store(buffer.data(), __builtin_bswap32(static_cast<std::uint32_t>(bare.size())));
    return {buffer.data(), prefix_ == Prefix::int32 ? sizeof(std::uint32_t) : 0};
  }
  [[nodiscard]] std::size_t serialized_bytes(std::string_view bare) const {
    PrefixBuffer buffer;
    return prefix(bare, buffer).size() + bare.size();
  }
  // Drops the prefix. Returns false if `field` is not a serialized value of this type.
  bool strip(std::string_view& field) const {
    if (prefix_ == Prefix::vint) {
      const std::optional<std::int64_t> length = take_vlong(field);
      return length == std::ssize(field);
    }
    if (!stored_->is_valid(field)) return false;
    if (prefix_ == Prefix::int32) field.remove_prefix(sizeof(std::uint32_t));
    return true;
  }

 private:
  enum class Prefix { none, vint, int32 };

  const Writable* stored_;
  const Writable* bare_;
  std::string class_;
  Prefix prefix_ = Prefix::none;
  bool is_byte_string_ = false;
};

struct DataTypes {
  DataType key;
  DataType value;

  bool operator==(const DataTypes&) const = default;
};

}  // namespace spillway
