#include "libsort/parquet/value_text.h"

#include <arrow/util/decimal.h>
#include <charconv>
#include <cmath>

#include "libsort/base/text.h"
#include "libsort/keys/cell_values.h"

namespace spillway::parquet_files {
namespace {

constexpr std::int64_t kSecondsPerDay = 86400;
constexpr std::int64_t kJulianDayOf1970 = 2'440'588;
constexpr std::int64_t kDaysPer400Years = 146'097;
constexpr std::string_view kHexDigits = "0123456789abcdef";

// With at least `least_digits`.
void print_digits(Uint128 number, int least_digits, std::string& out) {
  std::array<char, 40> digits;
  char* begin = digits.end();
  for (; number > UINT64_MAX; number /= 10) *--begin = static_cast<char>('0' + number % 10);
  for (auto rest = static_cast<std::uint64_t>(number);
       rest > 0 || digits.end() - begin < least_digits; rest /= 10)
    *--begin = static_cast<char>('0' + rest % 10);
  out.append(begin, digits.end() - begin);
}

void print_decimal(Int128 units, int places, std::string& out) {
  if (units < 0) out += '-';
  print_digits(units < 0 ? 0 - static_cast<Uint128>(units) : units, places + 1, out);
  if (places > 0) out.insert(out.size() - places, 1, '.');
}

// Rounds down, and leaves the rest in `number`.
std::int64_t take_whole(std::int64_t& number, std::int64_t unit) {
  const std::int64_t rest = number % unit;
  return std::exchange(number, rest < 0 ? rest + unit : rest) / unit - (rest < 0 ? 1 : 0);
}

// The calendar repeats every 400 years, and std::chrono has only some thousands.
void print_date(std::int64_t day, std::string& out) {
  const std::int64_t cycles = take_whole(day, kDaysPer400Years);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
  const std::int64_t year = static_cast<int>(date.year()) + 400 * cycles;
  if (year < 0) out += '-';
  print_digits(std::abs(year), 4, out);
  print_digits(static_cast<unsigned>(date.month()), 2, out += '-');
  print_digits(static_cast<unsigned>(date.day()), 2, out += '-');
}

void print_time(std::int64_t ticks, int places, std::string& out) {
  if (ticks < 0) out += '-';
  const auto unit = static_cast<std::uint64_t>(power_of_ten(places));
  const std::uint64_t count = ticks < 0 ? 0 - static_cast<std::uint64_t>(ticks) : ticks;
  print_digits(count / unit / 3600, 2, out);
  print_digits(count / unit / 60 % 60, 2, out += ':');
  print_digits(count / unit % 60, 2, out += ':');
  if (count % unit == 0) return;
  print_digits(count % unit, places, out += '.');
  out.erase(out.find_last_not_of('0') + 1);
}

// These take their value off the front, and make `text` fail all else if it is not there.
constexpr std::string_view kMisfit = "?";

std::int64_t take_integer(std::string_view& text, std::string_view end = "") {
  std::int64_t number = 0;
  const auto [last, failure] = std::from_chars(text.begin(), text.end(), number);
  text = {last, text.end()};
  if (failure != std::errc() || !consume(text, end)) text = kMisfit;
  return number;
}

// In units of the last of `places`.
Int128 take_decimal(std::string_view& text, int places) {
  const bool is_negative = consume(text, "-");
  Uint128 units = 0;
  const auto take_digits = [&] {
    int count = 0;
    for (; !text.empty() && is_digit(text[0]); text.remove_prefix(1), ++count)
      units = 10 * units + (text[0] - '0');
    return count;
  };
  const int whole = take_digits();
  const int written = consume(text, ".") ? take_digits() : 0;
  if (whole == 0 || written > places || whole + places > NumberType::kMostDigits + 1) {
    text = kMisfit;
    return 0;
  }
  units *= power_of_ten(places - written);
  return static_cast<Int128>(is_negative ? 0 - units : units);
}

std::int64_t take_date(std::string_view& text) {
  std::int64_t year = take_integer(text, "-");
  const std::int64_t cycles = take_whole(year, 400);
  const auto month = static_cast<int>(take_integer(text, "-"));
  const auto day =
      calendar_day(static_cast<int>(year), month, static_cast<int>(take_integer(text)));
  if (!day) text = kMisfit;
  return day ? day->time_since_epoch().count() + cycles * kDaysPer400Years : 0;
}

Int128 take_time(std::string_view& text, int places) {
  const bool is_negative = consume(text, "-");
  const std::int64_t hours = take_integer(text, ":");
  const std::int64_t minutes = take_integer(text, ":");
  const Int128 ticks =
      (Int128{hours} * 60 + minutes) * 60 * power_of_ten(places) + take_decimal(text, places);
  return is_negative ? -ticks : ticks;
}

bool parse_hex(std::string_view text, std::string& bytes) {
  for (; text.size() >= 2; text.remove_prefix(2), consume(text, "-")) {
    unsigned char byte = 0;
    if (std::from_chars(text.data(), text.data() + 2, byte, 16).ptr != text.data() + 2)
      return false;
    bytes += static_cast<char>(byte);
  }
  return text.empty();
}

template <typename Value>
void append_bytes(const Value& value, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

int places_of(parquet::LogicalType::TimeUnit::unit unit) {
  return unit == parquet::LogicalType::TimeUnit::MILLIS   ? 3
         : unit == parquet::LogicalType::TimeUnit::MICROS ? 6
                                                          : 9;
}

}  // namespace

ValueText::ValueText(const parquet::ColumnDescriptor& leaf) {
  using parquet::Type;
  const parquet::LogicalType& logical = *leaf.logical_type();
  const Type::type physical = leaf.physical_type();
  width_ = physical == Type::BYTE_ARRAY             ? 0
           : physical == Type::FIXED_LEN_BYTE_ARRAY ? leaf.type_length()
                                                    : parquet::GetTypeByteSize(physical);
  number_ = {.bits = 8 * width_, .stored_bytes = width_};
  if (const std::optional<NumberType> number = NumberType::of(*leaf.schema_node())) {
    kind_ = Kind::number;
    number_ = *number;
  } else if (const auto* const time = dynamic_cast<const parquet::TimeLogicalType*>(&logical)) {
    kind_ = Kind::time;
    places_ = places_of(time->time_unit());
  } else if (const auto* const stamp =
                 dynamic_cast<const parquet::TimestampLogicalType*>(&logical)) {
    kind_ = Kind::timestamp;
    places_ = places_of(stamp->time_unit());
    is_utc_ = stamp->is_adjusted_to_utc();
  } else if (physical == Type::INT96) {
    kind_ = Kind::legacy_timestamp;
    places_ = 9;
  } else if (logical.is_decimal() && leaf.type_precision() <= arrow::Decimal256::kMaxPrecision &&
             width_ <= 32) {
    kind_ = Kind::wide_decimal;
    places_ = leaf.type_scale();
  } else {
    is_json_ = logical.is_JSON();
    kind_ = logical.is_string() || logical.is_enum() || is_json_ ? Kind::string
            : logical.is_date()                                  ? Kind::date
            : logical.is_UUID()                                  ? Kind::uuid
            : logical.is_interval()                              ? Kind::interval
            : physical == Type::BOOLEAN                          ? Kind::boolean
                                                                 : Kind::binary;
  }
}

ColumnType ValueText::type() const {
  using Form = ColumnType::Form;
  using enum ColumnSpec::Type;
  const bool is_float = kind_ == Kind::number && number_.kind == NumberType::Kind::floating;
  const bool is_date =
      kind_ == Kind::date || kind_ == Kind::timestamp || kind_ == Kind::legacy_timestamp;
  ColumnType type = is_number()
                        ? ColumnType::typed(Form::number, is_float ? floating : number)
                        : ColumnType::typed(kind_ == Kind::boolean ? Form::boolean : Form::string,
                                            is_date ? date : text);
  if (is_json_) type.form = Form::json;
  type.goes_by_bytes = true;
  type.has_own_order = !is_string();
  return type;
}

void ValueText::print_number(std::string_view bytes, std::string& out) const {
  if (number_.kind != NumberType::Kind::floating)
    return print_decimal(number_.load_units(bytes), number_.scale, out);
  const double value = number_.load_float(bytes);
  number_.bits == 64 ? append_float(value, out) : append_float(static_cast<float>(value), out);
}

void ValueText::print_timestamp(std::int64_t day, std::int64_t ticks, std::string& out) const {
  day += take_whole(ticks, kSecondsPerDay * static_cast<std::int64_t>(power_of_ten(places_)));
  print_date(day, out);
  print_time(ticks, places_, out += ' ');
  if (is_utc_) out += 'Z';
}

void ValueText::print(std::string_view bytes, std::string& out) const {
  switch (kind_) {
    case Kind::string:
      return void(out += bytes);
    case Kind::number:
      return print_number(bytes, out);
    case Kind::boolean:
      return void(out += bytes[0] != 0 ? "true" : "false");
    case Kind::time:
      return print_time(static_cast<std::int64_t>(number_.load_units(bytes)), places_, out);
    case Kind::date:
    case Kind::timestamp: {
      const Int128 count = number_.load_units(bytes);
      // As DuckDB and PostgreSQL have them.
      const Int128 infinity = (Int128{1} << (number_.bits - 1)) - 1;
      if (count == infinity || count == -infinity)
        return void(out += count < 0 ? "-infinity" : "infinity");
      return kind_ == Kind::date ? print_date(static_cast<std::int64_t>(count), out)
                                 : print_timestamp(0, static_cast<std::int64_t>(count), out);
    }
    case Kind::legacy_timestamp:
      return print_timestamp(load<std::int32_t>(bytes.data() + 8) - kJulianDayOf1970,
                             load<std::int64_t>(bytes.data()), out);
    case Kind::wide_decimal: {
      const auto units =
          arrow::Decimal256::FromBigEndian(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                           static_cast<std::int32_t>(bytes.size()));
      if (!units.ok()) throw parquet::ParquetException("a decimal has more bytes than its type");
      return void(out += units->ToString(places_));
    }
    case Kind::interval: {
      const auto [months, days, milliseconds] = load<std::array<std::uint32_t, 3>>(bytes.data());
      print_digits(months, 1, out += 'P');
      print_digits(days, 1, out += 'M');
      print_decimal(milliseconds, 3, out += "DT");
      return void(out += 'S');
    }
    case Kind::binary:
    case Kind::uuid:
      if (kind_ == Kind::binary) out += "\\x";
      for (std::size_t at = 0; at < bytes.size(); ++at) {
        if (kind_ == Kind::uuid && at >= 4 && at <= 10 && at % 2 == 0) out += '-';
        out += {kHexDigits[static_cast<unsigned char>(bytes[at]) / 16], kHexDigits[bytes[at] & 15]};
      }
  }
}

bool ValueText::parse_number(std::string_view text, std::string& bytes) const {
  NumberType::Room room;
  if (number_.kind != NumberType::Kind::floating) {
    const Int128 units = take_decimal(text, number_.scale);
    bytes = number_.store_units(units, room);
    return text.empty() && number_.load_units(bytes) == units;
  }
  const auto parse_as = [&](auto value) {
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
    // Some libraries call a value that is too small for full precision out of range.
    if (failure == std::errc::result_out_of_range)
      value = static_cast<decltype(value)>(std::strtold(std::string(text).c_str(), nullptr));
    bytes = number_.store_float(value, room);
    return end == text.end();
  };
  return number_.bits == 64 ? parse_as(0.0) : parse_as(0.0F);
}

bool ValueText::parse_time(std::string_view text, std::string& bytes) const {
  Int128 count = (Int128{1} << (std::min(number_.bits, 64) - 1)) - 1;
  std::int64_t day = 0;
  if (text.ends_with("infinity")) {
    count = std::exchange(text, "")[0] == '-' ? -count : count;
  } else {
    if (kind_ != Kind::time) count = day = take_date(text);
    if (kind_ == Kind::time || (kind_ != Kind::date && consume(text, " ")))
      count = take_time(text, places_);
    if (kind_ == Kind::timestamp) count += Int128{day} * kSecondsPerDay * power_of_ten(places_);
    if (is_utc_) consume(text, "Z");
  }
  if (kind_ == Kind::legacy_timestamp) {
    append_bytes(static_cast<std::int64_t>(count), bytes);
    append_bytes(static_cast<std::int32_t>(day + kJulianDayOf1970), bytes);
    return text.empty();
  }
  NumberType::Room room;
  bytes = number_.store_units(count, room);
  return text.empty() && number_.load_units(bytes) == count;
}

std::optional<std::string_view> ValueText::parse(std::string_view text, std::string& room) const {
  room.clear();
  bool fits = false;
  switch (kind_) {
    case Kind::string:
      return text;
    case Kind::number:
      fits = parse_number(text, room);
      break;
    case Kind::boolean:
      room += text == "true" ? '\1' : '\0';
      fits = text == "true" || text == "false";
      break;
    case Kind::wide_decimal: {
      arrow::Decimal256 units;
      std::int32_t precision = 0;
      std::int32_t scale = 0;
      fits =
          arrow::Decimal256::FromString(text, &units, &precision, &scale).ok() && scale <= places_;
      const auto bytes = (fits ? units.IncreaseScaleBy(places_ - scale) : units).ToBytes();
      room.assign(bytes.rend() - (width_ == 0 ? std::ssize(bytes) : width_), bytes.rend());
      break;
    }
    case Kind::interval:
      fits = consume(text, "P");
      append_bytes(static_cast<std::uint32_t>(take_integer(text, "M")), room);
      append_bytes(static_cast<std::uint32_t>(take_integer(text, "DT")), room);
      append_bytes(static_cast<std::uint32_t>(take_decimal(text, 3)), room);
      fits &= text == "S";
      break;
    case Kind::binary:
    case Kind::uuid:
      fits = (kind_ == Kind::uuid || consume(text, "\\x")) && parse_hex(text, room);
      break;
    default:
      fits = parse_time(text, room);
  }
  return fits && (width_ == 0 || std::ssize(room) == width_) ? std::optional<std::string_view>(room)
                                                             : std::nullopt;
}

}  // namespace spillway::parquet_files
