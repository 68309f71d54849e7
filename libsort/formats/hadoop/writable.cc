#include "libsort/formats/hadoop/writable.h"

#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/formats/hadoop/java_bytes.h"
#include "libsort/formats/hadoop/java_float.h"

namespace spillway {
namespace {

// Blanks around a number and a plus sign before it are harmless, so they are accepted.
template <typename Number>
bool parse_number(std::string_view text, Number& value) {
  text = trim(text);
  if (consume(text, "+") && text.starts_with('-')) return false;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end();
}

void append_hex(std::string_view bytes, std::string& out) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const unsigned char byte : bytes) out += {kDigits[byte / 16], kDigits[byte % 16], ' '};
  if (!bytes.empty()) out.pop_back();
}

bool parse_hex(std::string_view text, std::string& out) {
  while (!(text = trim(text)).empty()) {
    unsigned char byte = 0;
    if (text.size() < 2) return false;
    const char* const end = text.data() + 2;
    if (std::from_chars(text.data(), end, byte, 16).ptr != end) return false;
    out += static_cast<char>(byte);
    text.remove_prefix(2);
  }
  return true;
}

// Order and hash of the types that are a string of bytes, which Type::payload() finds.
template <typename Type>
struct ByteString {
  static int compare(std::string_view a, std::string_view b) {
    return compare_bytes(Type::payload(a), Type::payload(b));
  }
  static void encode(std::string_view bytes, std::string& out) { out += Type::payload(bytes); }
  static std::int32_t hash(std::string_view bytes) {
    return static_cast<std::int32_t>(hash_java_bytes(1, Type::payload(bytes)));
  }
};

struct Text : ByteString<Text> {
  static std::string_view payload(std::string_view bytes) {
    return bytes.substr(vlong_bytes(bytes[0]));
  }
  static bool is_valid(std::string_view bytes) {
    const std::optional<std::int64_t> length = take_vlong(bytes);
    return length == std::ssize(bytes);
  }
  static void print(std::string_view bytes, std::string& out) { out += payload(bytes); }
  static bool parse(std::string_view text, std::string& out) {
    append_counted(out, text);
    return true;
  }
};

struct Bytes : ByteString<Bytes> {
  static constexpr std::size_t kLengthBytes = 4;

  static std::string_view payload(std::string_view bytes) { return bytes.substr(kLengthBytes); }
  static bool is_valid(std::string_view bytes) {
    return bytes.size() >= kLengthBytes &&
           from_big_endian(bytes.substr(0, kLengthBytes)) == payload(bytes).size();
  }
  static void print(std::string_view bytes, std::string& out) { append_hex(payload(bytes), out); }
  static bool parse(std::string_view text, std::string& out) {
    const std::size_t start = out.size();
    out.append(kLengthBytes, '\0');
    if (!parse_hex(text, out)) return false;
    const auto length = static_cast<std::uint32_t>(out.size() - start - kLengthBytes);
    store(out.data() + start, __builtin_bswap32(length));
    return true;
  }
};

struct Opaque : ByteString<Opaque> {
  static std::string_view payload(std::string_view bytes) { return bytes; }
  static bool is_valid(std::string_view /*bytes*/) { return true; }
  static void print(std::string_view bytes, std::string& out) { append_hex(bytes, out); }
  static bool parse(std::string_view text, std::string& out) { return parse_hex(text, out); }
};

// Order of the types that Type::rank() maps to an unsigned number of `Size` bytes.
template <typename Type, std::size_t Size>
struct Ranked {
  static constexpr std::uint64_t kSignBit = std::uint64_t{1} << (8 * Size - 1);

  static int compare(std::string_view a, std::string_view b) {
    return three_way(Type::rank(a), Type::rank(b));
  }
  static void encode(std::string_view bytes, std::string& out) {
    append_big_endian(out, Type::rank(bytes), Size);
  }
};

enum class Width { fixed, variable };

template <typename Value, Width Form>
struct Integer : Ranked<Integer<Value, Form>, sizeof(Value)> {
  static Value decode(std::string_view bytes) {
    return static_cast<Value>(Form == Width::fixed ? from_big_endian(bytes) : decode_vlong(bytes));
  }
  static std::uint64_t rank(std::string_view bytes) { return decode(bytes) + Integer::kSignBit; }
  static bool is_valid(std::string_view bytes) {
    if (Form == Width::fixed) return bytes.size() == sizeof(Value);
    const std::optional<std::int64_t> value = take_vlong(bytes);
    return value && bytes.empty() && std::in_range<Value>(*value);
  }
  static std::int32_t hash(std::string_view bytes) {
    return static_cast<std::int32_t>(decode(bytes));
  }
  static void print(std::string_view bytes, std::string& out) {
    std::array<char, 20> digits;
    out.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), decode(bytes)).ptr);
  }
  static bool parse(std::string_view text, std::string& out) {
    Value value = 0;
    if (!parse_number(text, value)) return false;
    Form == Width::fixed ? append_big_endian(out, value, sizeof value) : append_vlong(out, value);
    return true;
  }
};

template <typename Value, typename Bits>
struct Floating : Ranked<Floating<Value, Bits>, sizeof(Value)> {
  static Value decode(std::string_view bytes) {
    return std::bit_cast<Value>(static_cast<Bits>(from_big_endian(bytes)));
  }
  // Java's floatToIntBits: all NaNs are one positive NaN, which therefore sorts last.
  static Bits bits_of(Value value) {
    return std::bit_cast<Bits>(std::isnan(value) ? std::numeric_limits<Value>::quiet_NaN() : value);
  }
  static std::uint64_t rank(std::string_view bytes) {
    const Bits bits = bits_of(decode(bytes));
    return (bits & Floating::kSignBit) != 0 ? ~bits : bits | Floating::kSignBit;
  }
  static bool is_valid(std::string_view bytes) { return bytes.size() == sizeof(Value); }
  static std::int32_t hash(std::string_view bytes) {
    return static_cast<std::int32_t>(bits_of(decode(bytes)));
  }
  static void print(std::string_view bytes, std::string& out) {
    append_java_float(out, decode(bytes));
  }
  static bool parse(std::string_view text, std::string& out) {
    Value value = 0;
    if (!parse_number(text, value)) return false;
    append_big_endian(out, bits_of(value), sizeof value);
    return true;
  }
};

struct Boolean : Ranked<Boolean, 1> {
  static std::uint64_t rank(std::string_view bytes) { return bytes[0] != 0 ? 1 : 0; }
  static bool is_valid(std::string_view bytes) {
    return bytes.size() == 1 && from_big_endian(bytes) <= 1;
  }
  static std::int32_t hash(std::string_view bytes) { return bytes[0] != 0 ? 0 : 1; }
  static void print(std::string_view bytes, std::string& out) {
    out += bytes[0] != 0 ? "true" : "false";
  }
  static bool parse(std::string_view text, std::string& out) {
    const bool is_true = equal_ignoring_case(trim(text), "true");
    out += static_cast<char>(is_true);
    return is_true || equal_ignoring_case(trim(text), "false");
  }
};

struct Null {
  static bool is_valid(std::string_view bytes) { return bytes.empty(); }
  static int compare(std::string_view /*a*/, std::string_view /*b*/) { return 0; }
  static void encode(std::string_view /*bytes*/, std::string& /*out*/) {}
  static std::int32_t hash(std::string_view /*bytes*/) { return 0; }
  static void print(std::string_view /*bytes*/, std::string& out) { out += "(null)"; }
  static bool parse(std::string_view text, std::string& /*out*/) {
    return text.empty() || text == "(null)";
  }
};

template <typename Type>
constexpr Writable describe(std::string_view name, std::string_view hadoop_class,
                            std::string_view printed_form) {
  return {name,         hadoop_class, printed_form, Type::is_valid, Type::compare,
          Type::encode, Type::hash,   Type::print,  Type::parse};
}

constexpr std::string_view kPackage = "org.apache.hadoop.io.";
constexpr std::string_view kHexForm = "pairs of hex digits, such as 0a ff";
constexpr std::string_view kIntForm = "plain digits from -2147483648 to 2147483647";
constexpr std::string_view kLongForm = "plain digits from -2^63 to 2^63 - 1";

constexpr Writable kOpaque = describe<Opaque>("opaque", "", kHexForm);
constexpr Writable kWritables[] = {
    describe<Text>("text", "org.apache.hadoop.io.Text", "any bytes"),
    describe<Bytes>("bytes", "org.apache.hadoop.io.BytesWritable", kHexForm),
    describe<Integer<std::int32_t, Width::fixed>>("int", "org.apache.hadoop.io.IntWritable",
                                                  kIntForm),
    describe<Integer<std::int64_t, Width::fixed>>("long", "org.apache.hadoop.io.LongWritable",
                                                  kLongForm),
    describe<Integer<std::int32_t, Width::variable>>("vint", "org.apache.hadoop.io.VIntWritable",
                                                     kIntForm),
    describe<Integer<std::int64_t, Width::variable>>("vlong", "org.apache.hadoop.io.VLongWritable",
                                                     kLongForm),
    describe<Floating<float, std::uint32_t>>("float", "org.apache.hadoop.io.FloatWritable",
                                             "a number such as -1234.5, from 1.4E-45 to 3.4E38"),
    describe<Floating<double, std::uint64_t>>("double", "org.apache.hadoop.io.DoubleWritable",
                                              "a number such as -1234.5, from 4.9E-324 to 1.7E308"),
    describe<Boolean>("boolean", "org.apache.hadoop.io.BooleanWritable", "true or false"),
    describe<Null>("null", "org.apache.hadoop.io.NullWritable", "nothing, or (null)"),
};

}  // namespace

std::span<const Writable> all_writables() { return kWritables; }

const Writable& opaque_writable() { return kOpaque; }

const Writable& writable_of_class(std::string_view hadoop_class) {
  for (const Writable& type : kWritables) {
    if (type.hadoop_class == hadoop_class) return type;
  }
  return kOpaque;
}

const Writable& find_writable(std::string_view name) {
  std::string message = "unknown type " + in_quotes(name) + "; the types are";
  for (const Writable& type : kWritables) {
    if (equal_ignoring_case(name, type.name) || name == type.hadoop_class ||
        name == type.hadoop_class.substr(kPackage.size())) {
      return type;
    }
    message.append(" ").append(type.name);
  }
  throw Error(ErrorCode::invalid_argument, message);
}

}  // namespace spillway
