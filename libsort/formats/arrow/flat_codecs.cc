// The types without children. Most columns are of these, so they have loops of their own.

#include "libsort/formats/arrow/value_codec.h"

namespace spillway::columnar {
namespace {

// kWidth is 0 for a width that is known only at run time. The null type has no bytes.
template <std::size_t kWidth>
class FixedCodec final : public ValueCodec {
 public:
  explicit FixedCodec(const Field& field) : ValueCodec(field) {}

  void measure_column(const ArrowArray& /*array*/, std::int64_t /*first*/,
                      std::span<std::uint64_t> sizes) const override {
    const std::size_t bytes = width();
    for (std::uint64_t& size : sizes) size += bytes;
  }
  void write_column(const ArrowArray& array, std::int64_t first,
                    std::span<char*> outs) const override {
    const std::size_t bytes = width();
    if (bytes == 0) return;
    const char* value = buffer_of(array, 1) + (array.offset + first) * bytes;
    for (char*& out : outs) {
      std::memcpy(std::exchange(out, out + bytes), value, bytes);
      value += bytes;
    }
  }
  void read_column(std::span<const char*> ins, ArrayBuilder& builder) const override {
    const std::size_t bytes = width();
    char* value = builder.values.extend(ins.size() * bytes);
    for (const char*& in : ins) {
      std::memcpy(value, std::exchange(in, in + bytes), bytes);
      value += bytes;
    }
    builder.length += std::ssize(ins);
  }

 private:
  [[nodiscard]] std::size_t width() const { return kWidth != 0 ? kWidth : field().width; }

  [[nodiscard]] std::uint64_t measure_values(const ArrowArray& /*array*/, std::int64_t /*at*/,
                                             std::int64_t count) const override {
    return count * width();
  }
  char* write_values(const ArrowArray& array, std::int64_t at, std::int64_t count,
                     char* out) const override {
    return width() == 0 ? out
                        : copy_exactly(out, {buffer_of(array, 1) + at * width(), count * width()});
  }
  const char* read_values(const char* in, std::int64_t count,
                          ArrayBuilder& builder) const override {
    copy_with_slack(builder.values.extend(count * width()), in, count * width());
    return in + count * width();
  }
};

class BooleanCodec final : public ValueCodec {
 public:
  explicit BooleanCodec(const Field& field) : ValueCodec(field) {}

 private:
  [[nodiscard]] std::uint64_t measure_values(const ArrowArray& /*array*/, std::int64_t /*at*/,
                                             std::int64_t count) const override {
    return count;
  }
  char* write_values(const ArrowArray& array, std::int64_t at, std::int64_t count,
                     char* out) const override {
    for (std::int64_t i = 0; i < count; ++i)
      out[i] = static_cast<char>(bit_at(buffer_of(array, 1), at + i));
    return out + count;
  }
  const char* read_values(const char* in, std::int64_t count,
                          ArrayBuilder& builder) const override {
    for (std::int64_t at = builder.length; at < builder.length + count; ++at) {
      if (at % 8 == 0) builder.values.push('\0');
      char& bits = builder.values.data()[at / 8];
      bits = static_cast<char>(bits | *in++ << at % 8);
    }
    return in;
  }
};

template <typename Texts>
class TextCodec final : public ValueCodec {
 public:
  explicit TextCodec(const Field& field) : ValueCodec(field) {}

  void measure_column(const ArrowArray& array, std::int64_t first,
                      std::span<std::uint64_t> sizes) const override {
    const Texts texts(array);
    std::int64_t at = array.offset + first;
    for (std::uint64_t& size : sizes) size += size_of(texts.at(at++));
  }
  void write_column(const ArrowArray& array, std::int64_t first,
                    std::span<char*> outs) const override {
    const Texts texts(array);
    std::int64_t at = array.offset + first;
    for (char*& out : outs) out = put(texts.at(at++), out);
  }
  void read_column(std::span<const char*> ins, ArrayBuilder& builder) const override {
    for (const char*& in : ins) Texts::append(builder, read_counted(in));
    builder.length += std::ssize(ins);
  }

 private:
  static std::uint64_t size_of(std::string_view text) {
    return text.size() < 0x80 ? 1 + text.size() : count_bytes(text.size()) + capped(text.size());
  }
  static char* put(std::string_view text, char* out) {
    return copy_exactly(write_count(text.size(), out), text);
  }

  [[nodiscard]] std::uint64_t measure_values(const ArrowArray& array, std::int64_t at,
                                             std::int64_t count) const override {
    const Texts texts(array);
    std::uint64_t size = 0;
    for (std::int64_t i = 0; i < count; ++i) size += size_of(texts.at(at + i));
    return size;
  }
  char* write_values(const ArrowArray& array, std::int64_t at, std::int64_t count,
                     char* out) const override {
    const Texts texts(array);
    for (std::int64_t i = 0; i < count; ++i) out = put(texts.at(at + i), out);
    return out;
  }
  const char* read_values(const char* in, std::int64_t count,
                          ArrayBuilder& builder) const override {
    for (; count > 0; --count) Texts::append(builder, read_counted(in));
    return in;
  }
};

}  // namespace

std::unique_ptr<ValueCodec> make_flat_codec(const Field& field) {
  if (field.layout == Layout::boolean) return std::make_unique<BooleanCodec>(field);
  if (field.layout == Layout::text || field.layout == Layout::text_view)
    return make_for_texts<ValueCodec, TextCodec>(field, field);
  switch (field.width) {
    case 1:
      return std::make_unique<FixedCodec<1>>(field);
    case 2:
      return std::make_unique<FixedCodec<2>>(field);
    case 4:
      return std::make_unique<FixedCodec<4>>(field);
    case 8:
      return std::make_unique<FixedCodec<8>>(field);
    case 16:
      return std::make_unique<FixedCodec<16>>(field);
    default:
      return std::make_unique<FixedCodec<0>>(field);
  }
}

}  // namespace spillway::columnar
