#include "libsort/formats/arrow/key_codec.h"

#include "libsort/base/errors.h"

namespace spillway::columnar {
namespace {

constexpr unsigned kValueTag = 0x20;
// An integer has only its significant bytes, so that a small one fits in the engine's first word.
constexpr unsigned kMinusOneTag = 0x7f;  // Less the number of those bytes.
constexpr unsigned kZeroTag = 0x80;      // Plus that number.

struct Direction {
  explicit Direction(ColumnOrder order)
      : flip(order.descending ? UINT64_MAX : 0), null_tag(order.nulls_first ? '\0' : '\xff') {}

  [[nodiscard]] char flipped(unsigned byte) const { return static_cast<char>(byte ^ flip); }
  void flip_all(char* begin, char* end) const {
    if (flip != 0)
      std::transform(begin, end, begin, [](char byte) { return static_cast<char>(~byte); });
  }

  std::uint64_t flip;
  char null_tag;
};

// size(position) and put(position, out) see only values. `put` returns the end.
template <typename Size>
void measure_each(const KeyValues& values, std::span<std::uint64_t> sizes, Size size) {
  const std::int64_t* position = values.positions.data();
  for (std::uint64_t& sum : sizes) {
    sum += 1 + (*position == KeyValues::kNull ? 0 : size(*position));
    ++position;
  }
}

template <typename Put>
void write_each(const KeyValues& values, std::span<char*> outs, char null_tag, Put put) {
  const std::int64_t* position = values.positions.data();
  for (char*& out : outs) {
    if (*position == KeyValues::kNull) {
      *out++ = null_tag;
    } else {
      out = put(*position, out);
    }
    ++position;
  }
}

// The lowest `count` bytes, highest first. The next row may lie right behind them.
char* put_big_endian(std::uint64_t bits, std::size_t count, char* out) {
  if (count >= 4) {
    store(out, __builtin_bswap32(static_cast<std::uint32_t>(bits >> (8 * count - 32))));
    store(out + count - 4, __builtin_bswap32(static_cast<std::uint32_t>(bits)));
  } else if (count > 0) {
    out[0] = static_cast<char>(bits >> (8 * count - 8));
    out[count / 2] = static_cast<char>(bits >> 8 * (count - 1 - count / 2));
    out[count - 1] = static_cast<char>(bits);
  }
  return out + count;
}

template <typename Integer>
class IntegerKey final : public ReversibleKeyCodec {
 public:
  explicit IntegerKey(ColumnOrder order) : direction_(order) {}

  void measure(const KeyValues& values, std::span<std::uint64_t> sizes) const override {
    const char* const numbers = buffer_of(values.array, 1);
    measure_each(values, sizes, [=](std::int64_t at) {
      return significant_bytes(value_at<Integer>(numbers, at));
    });
  }
  void write(const KeyValues& values, std::span<char*> outs) const override {
    const char* const numbers = buffer_of(values.array, 1);
    const Direction direction = direction_;
    write_each(values, outs, direction.null_tag, [=](std::int64_t at, char* out) {
      const auto value = value_at<Integer>(numbers, at);
      const unsigned count = significant_bytes(value);
      *out = direction.flipped(static_cast<unsigned>((kZeroTag + count) ^ sign_of(value)));
      return put_big_endian(widened(value) ^ direction.flip, count, out + 1);
    });
  }
  void read(std::span<const char*> ins, ArrayBuilder& builder) const override {
    const Direction direction = direction_;
    char* const numbers = builder.values.extend(ins.size() * sizeof(Integer));
    for (std::size_t i = 0; i < ins.size(); ++i) {
      const char* const in = ins[i];
      std::uint64_t value = 0;
      unsigned count = 0;
      if (*in == direction.null_tag) {
        builder.set_null(i);
      } else {
        const auto tag = static_cast<unsigned char>(*in ^ direction.flip);
        const std::uint64_t sign = std::uint64_t{tag} / kZeroTag - 1;
        count = (tag ^ sign) & 0x0f;
        const std::uint64_t magnitude = load_big_endian(in + 1) ^ direction.flip ^ sign;
        value = (magnitude >> (32 - 4 * count) >> (32 - 4 * count)) ^ sign;
      }
      store(numbers + i * sizeof(Integer), static_cast<Integer>(value));
      ins[i] = in + 1 + count;
    }
    builder.length += std::ssize(ins);
  }

 private:
  static std::uint64_t widened(Integer value) { return static_cast<std::uint64_t>(value); }
  // All ones for a negative number.
  static std::uint64_t sign_of(Integer value) {
    return std::is_signed_v<Integer> ? -(widened(value) >> 63) : 0;
  }
  static unsigned significant_bytes(Integer value) {
    return (static_cast<unsigned>(std::bit_width(widened(value) ^ sign_of(value))) + 7) / 8;
  }

  const Direction direction_;
};

// An integer with all of its bytes, which is faster to write and to read. A null has zeros for
// them.
template <typename Integer>
class PaddedIntegerKey final : public ReversibleKeyCodec {
 public:
  explicit PaddedIntegerKey(ColumnOrder order)
      : null_tag_(Direction(order).null_tag), flip_(Direction(order).flip ^ kSignBit) {}

  void measure(const KeyValues& /*values*/, std::span<std::uint64_t> sizes) const override {
    for (std::uint64_t& size : sizes) size += 1 + sizeof(Integer);
  }
  void write(const KeyValues& values, std::span<char*> outs) const override {
    const char* const numbers = buffer_of(values.array, 1);
    const std::uint64_t flip = flip_;
    const char null_tag = null_tag_;
    const std::int64_t* position = values.positions.data();
    for (char*& next : outs) {
      char* const out = std::exchange(next, next + 1 + sizeof(Integer));
      const std::int64_t at = *position++;
      *out = at == KeyValues::kNull ? null_tag : static_cast<char>(kValueTag);
      if (at != KeyValues::kNull)
        put_big_endian(static_cast<std::uint64_t>(value_at<Integer>(numbers, at)) ^ flip,
                       sizeof(Integer), out + 1);
    }
  }
  void read(std::span<const char*> ins, ArrayBuilder& builder) const override {
    const std::uint64_t flip = flip_;
    char* const numbers = builder.values.extend(ins.size() * sizeof(Integer));
    for (std::size_t i = 0; i < ins.size(); ++i) {
      const char* const in = std::exchange(ins[i], ins[i] + 1 + sizeof(Integer));
      const bool is_null = *in != static_cast<char>(kValueTag);
      if (is_null) builder.set_null(i);
      const std::uint64_t bits = load_big_endian(in + 1) >> (64 - 8 * sizeof(Integer));
      store(numbers + i * sizeof(Integer), static_cast<Integer>(is_null ? 0 : bits ^ flip));
    }
    builder.length += std::ssize(ins);
  }

 private:
  static constexpr std::uint64_t kSignBit = std::uint64_t{std::is_signed_v<Integer>}
                                            << (8 * sizeof(Integer) - 1);

  const char null_tag_;
  const std::uint64_t flip_;
};

// The entries of an ordered dictionary, by their ranks.
class RankKey final : public KeyCodec {
 public:
  RankKey(const std::vector<std::int64_t>& ranks, ColumnOrder order)
      : ranks_(ranks), integers_(order) {}

  void measure(const KeyValues& values, std::span<std::uint64_t> sizes) const override {
    std::array<const void*, 2> buffers = {nullptr, ranks_.data()};
    integers_.measure({{.buffers = buffers.data()}, values.positions}, sizes);
  }
  void write(const KeyValues& values, std::span<char*> outs) const override {
    std::array<const void*, 2> buffers = {nullptr, ranks_.data()};
    integers_.write({{.buffers = buffers.data()}, values.positions}, outs);
  }

 private:
  const std::vector<std::int64_t>& ranks_;
  const IntegerKey<std::int64_t> integers_;
};

// Decimals of 128 and 256 bits.
class WideIntegerKey final : public KeyCodec {
 public:
  WideIntegerKey(std::size_t width, ColumnOrder order) : width_(width), direction_(order) {}

  void measure(const KeyValues& values, std::span<std::uint64_t> sizes) const override {
    measure_each(values, sizes,
                 [&](std::int64_t at) { return significant_bytes(number_at(values, at)); });
  }
  void write(const KeyValues& values, std::span<char*> outs) const override {
    write_each(values, outs, direction_.null_tag, [&](std::int64_t at, char* out) {
      const char* const number = number_at(values, at);
      const auto count = static_cast<unsigned>(significant_bytes(number));
      *out = static_cast<char>(sign_of(number) != 0 ? kMinusOneTag - count : kZeroTag + count);
      char* const end = std::reverse_copy(number, number + count, out + 1);
      direction_.flip_all(out, end);
      return end;
    });
  }

 private:
  [[nodiscard]] const char* number_at(const KeyValues& values, std::int64_t at) const {
    return buffer_of(values.array, 1) + at * width_;
  }
  [[nodiscard]] std::uint64_t sign_of(const char* number) const {
    return -(load<std::uint64_t>(number + width_ - 8) >> 63);
  }
  [[nodiscard]] std::size_t significant_bytes(const char* number) const {
    const std::uint64_t sign = sign_of(number);
    std::size_t at = width_ - 8;
    while (at > 0 && load<std::uint64_t>(number + at) == sign) at -= 8;
    return at + (std::bit_width(load<std::uint64_t>(number + at) ^ sign) + 7) / 8;
  }

  const std::size_t width_;
  const Direction direction_;
};

// -0 equals 0. All NaNs are equal, and greater than infinity.
template <typename Bits, Bits kInfinity>
class FloatKey final : public KeyCodec {
 public:
  explicit FloatKey(ColumnOrder order) : direction_(order) {}

  void measure(const KeyValues& values, std::span<std::uint64_t> sizes) const override {
    measure_each(values, sizes, [](std::int64_t /*at*/) { return sizeof(Bits); });
  }
  void write(const KeyValues& values, std::span<char*> outs) const override {
    constexpr std::uint64_t kSign = std::uint64_t{1} << (8 * sizeof(Bits) - 1);
    const char* const numbers = buffer_of(values.array, 1);
    const Direction direction = direction_;
    write_each(values, outs, direction.null_tag, [=](std::int64_t at, char* out) {
      const std::uint64_t bits = value_at<Bits>(numbers, at);
      const std::uint64_t magnitude = bits & (kSign - 1);
      const std::uint64_t rank = magnitude > kInfinity ? UINT64_MAX
                                 : bits >= kSign       ? kSign - magnitude
                                                       : kSign + magnitude;
      *out = kValueTag;
      return put_big_endian(rank ^ direction.flip, sizeof(Bits), out + 1);
    });
  }

 private:
  const Direction direction_;
};

// Fixed-size binaries, and the null type, which has no values.
class BytesKey final : public KeyCodec {
 public:
  BytesKey(std::size_t width, ColumnOrder order) : width_(width), direction_(order) {}

  void measure(const KeyValues& values, std::span<std::uint64_t> sizes) const override {
    measure_each(values, sizes, [&](std::int64_t /*at*/) { return width_; });
  }
  void write(const KeyValues& values, std::span<char*> outs) const override {
    write_each(values, outs, direction_.null_tag, [&](std::int64_t at, char* out) {
      *out = kValueTag;
      char* const end = copy_exactly(out + 1, {buffer_of(values.array, 1) + at * width_, width_});
      direction_.flip_all(out + 1, end);
      return end;
    });
  }

 private:
  const std::size_t width_;
  const Direction direction_;
};

class BooleanKey final : public KeyCodec {
 public:
  explicit BooleanKey(ColumnOrder order) : direction_(order) {}

  void measure(const KeyValues& values, std::span<std::uint64_t> sizes) const override {
    measure_each(values, sizes, [](std::int64_t /*at*/) { return 0; });
  }
  void write(const KeyValues& values, std::span<char*> outs) const override {
    write_each(values, outs, direction_.null_tag, [&](std::int64_t at, char* out) {
      *out = direction_.flipped(kValueTag + (bit_at(buffer_of(values.array, 1), at) ? 1 : 0));
      return out + 1;
    });
  }

 private:
  const Direction direction_;
};

// A text ends with a 0. Within it, 0 is written as 1 1, and 1 as 1 2.
template <typename Texts>
class TextKey final : public ReversibleKeyCodec {
 public:
  explicit TextKey(ColumnOrder order) : direction_(order) {}

  void measure(const KeyValues& values, std::span<std::uint64_t> sizes) const override {
    const Texts texts(values.array);
    const bool is_plain = has_no_escapes(texts, values.positions);
    measure_each(values, sizes, [&](std::int64_t at) {
      const std::string_view text = texts.at(at);
      return capped(text.size()) + 1 + (is_plain ? 0 : count_escapes(text));
    });
  }
  void write(const KeyValues& values, std::span<char*> outs) const override {
    const Texts texts(values.array);
    const bool is_plain = has_no_escapes(texts, values.positions);
    write_each(values, outs, direction_.null_tag, [&](std::int64_t at, char* out) {
      const std::string_view text = texts.at(at);
      *out = kValueTag;
      char* const end = is_plain || count_escapes(text) == 0 ? copy_exactly(out + 1, text)
                                                             : put_escaped(text, out + 1);
      *end = '\0';
      direction_.flip_all(out + 1, end + 1);
      return end + 1;
    });
  }
  void read(std::span<const char*> ins, ArrayBuilder& builder) const override {
    for (std::size_t i = 0; i < ins.size(); ++i) {
      const char* const in = ins[i] + 1;
      if (in[-1] == direction_.null_tag) {
        builder.set_null(i);
        Texts::append(builder, {ins[i] = in, 0});
        continue;
      }
      const char* const stop = find_stop(in);
      const bool is_plain = *stop == '\0' && direction_.flip == 0;
      ins[i] = stop + 1;
      Texts::append(builder,
                    is_plain ? std::string_view(in, stop) : unescape(ins[i] = in, builder.scratch));
    }
    builder.length += std::ssize(ins);
  }

 private:
  static std::size_t count_escapes(std::string_view text) {
    if (text.size() != capped(text.size())) return 0;  // It is refused unread.
    std::size_t count = 0;
    for (const char byte : text) count += (byte & ~1) == 0 ? 1 : 0;
    return count;
  }
  // One look at all of them, where they lie together, is much faster than one at each.
  static bool has_no_escapes([[maybe_unused]] const Texts& texts,
                             [[maybe_unused]] std::span<const std::int64_t> positions) {
    if constexpr (Texts::kIsContiguous) {
      std::uint64_t first = UINT64_MAX;
      std::int64_t last = KeyValues::kNull;
      for (const std::int64_t position : positions) {
        first = std::min<std::uint64_t>(first, position);
        last = std::max(last, position);
      }
      if (last == KeyValues::kNull || last - first >= positions.size()) return false;
      const std::string_view all = texts.between(static_cast<std::int64_t>(first), last + 1);
      if (all.size() != capped(all.size())) return false;
      unsigned char least = 0xff;
      for (const char byte : all) least = std::min(least, static_cast<unsigned char>(byte));
      return least > 1;
    }
    return false;
  }
  static char* put_escaped(std::string_view text, char* out) {
    for (const char byte : text) {
      if ((byte & ~1) == 0) *out++ = 1;
      *out++ = static_cast<char>((byte & ~1) == 0 ? byte + 1 : byte);
    }
    return out;
  }
  // The first escape, or the end.
  [[nodiscard]] const char* find_stop(const char* in) const {
    for (const char zero = direction_.flipped(0);; in += sizeof(Vector)) {
      const unsigned found = first_set(((load<Vector>(in) ^ zero) & static_cast<char>(~1)) == 0);
      if (found < sizeof(Vector)) return in + found;
    }
  }
  std::string_view unescape(const char*& in, std::string& text) const {
    for (text.clear();; text += static_cast<char>(direction_.flipped(*in++) - 1)) {
      const char* const stop = find_stop(in);
      text.append(in, stop);
      direction_.flip_all(text.data() + text.size() - (stop - in), text.data() + text.size());
      in = stop + 1;
      if (*stop == direction_.flipped(0)) break;
    }
    const std::size_t size = text.size();
    return {text.append(kSlackBytes, '\0').data(), size};
  }

  const Direction direction_;
};

template <template <typename> class Key, typename Signed>
std::unique_ptr<KeyCodec> make_integer_key(Kind kind, ColumnOrder order) {
  if (kind == Kind::signed_integer) return std::make_unique<Key<Signed>>(order);
  return std::make_unique<Key<std::make_unsigned_t<Signed>>>(order);
}

template <template <typename> class Key>
std::unique_ptr<KeyCodec> make_number_key(const Field& field, ColumnOrder order) {
  if (field.kind == Kind::floating) {
    if (field.width == 2) return std::make_unique<FloatKey<std::uint16_t, 0x7c00>>(order);
    if (field.width == 4) return std::make_unique<FloatKey<std::uint32_t, 0x7f80'0000>>(order);
    return std::make_unique<FloatKey<std::uint64_t, 0x7ff0'0000'0000'0000>>(order);
  }
  if (field.width == 1) return make_integer_key<Key, std::int8_t>(field.kind, order);
  if (field.width == 2) return make_integer_key<Key, std::int16_t>(field.kind, order);
  if (field.width == 4) return make_integer_key<Key, std::int32_t>(field.kind, order);
  if (field.width == 8) return make_integer_key<Key, std::int64_t>(field.kind, order);
  return std::make_unique<WideIntegerKey>(field.width, order);
}

bool is_encoded(const Field& field) {
  return field.layout == Layout::dictionary || field.layout == Layout::run_end;
}

// Turns indices into positions, of this array or of the one that holds its values.
const ArrowArray& follow(const Field& field, const ArrowArray& array,
                         std::span<std::int64_t> places) {
  const std::int64_t offset = array.offset;
  if (offset != 0) {
    for (std::int64_t& place : places) place += place == KeyValues::kNull ? 0 : offset;
  }
  if (field.layout == Layout::null) std::ranges::fill(places, KeyValues::kNull);
  if (field.has_validity() && Validity(array).may_have_nulls()) {
    const Validity validity(array);
    for (std::int64_t& place : places) {
      if (place != KeyValues::kNull && validity.is_null(place)) place = KeyValues::kNull;
    }
  }
  if (!is_encoded(field)) return array;
  const bool is_dictionary = field.layout == Layout::dictionary;
  for (std::int64_t& place : places) {
    if (place != KeyValues::kNull)
      place = is_dictionary ? entry_at(field, array, place) : run_at(field, array, place);
  }
  return follow(field.children.back(), is_dictionary ? *array.dictionary : *array.children[1],
                places);
}

}  // namespace

KeyValues locate_values(const Field& field, const ArrowArray& array, std::int64_t first,
                        std::span<std::int64_t> positions) {
  for (std::int64_t& position : positions) position = first++;
  return {follow(field, array, positions), positions};
}

std::unique_ptr<KeyCodec> KeyCodec::make(const std::vector<std::int64_t>& ranks,
                                         ColumnOrder order) {
  return std::make_unique<RankKey>(ranks, order);
}

std::unique_ptr<KeyCodec> KeyCodec::make(const Field& field, ColumnOrder order, bool is_padded) {
  const Field* values = &field;
  while (is_encoded(*values)) values = &values->children.back();
  // Such as DuckDB's HUGEINT, whose bytes are little-endian.
  if (field.metadata.find("arrow.opaque") != std::string::npos) {
    throw Error(ErrorCode::invalid_argument,
                "column " + in_quotes(field.name) +
                    " cannot be a key: only its producer knows the order of an arrow.opaque type; "
                    "cast it to a decimal or a string");
  }
  if (values->layout == Layout::boolean) return std::make_unique<BooleanKey>(order);
  if (values->layout == Layout::text || values->layout == Layout::text_view)
    return make_for_texts<KeyCodec, TextKey>(*values, order);
  if (values->layout == Layout::null || values->kind == Kind::bytes)
    return std::make_unique<BytesKey>(values->width, order);
  if (values->kind != Kind::unordered) {
    return is_padded ? make_number_key<PaddedIntegerKey>(*values, order)
                     : make_number_key<IntegerKey>(*values, order);
  }
  throw Error(
      ErrorCode::invalid_argument,
      "column " + in_quotes(field.name) + " cannot be a key: its type, " + field.type_name() +
          ", has no order; sort by a column of numbers, times or strings that is made from it");
}

}  // namespace spillway::columnar
