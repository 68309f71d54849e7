#include <spillway/key.h>

#include "libsort/api/c/boundary.h"

using namespace spillway;
using namespace spillway::c;

// NOLINTBEGIN(readability-identifier-naming)
struct spillway_collation {
  Collation collation;
};

struct spillway_key {
  KeyBuilder builder;
};

struct spillway_key_reader {
  KeyReader reader{{}};
  std::string last_string;
};
// NOLINTEND(readability-identifier-naming)

namespace {

Uint128 bits_of(spillway_int128 value) { return Uint128{value.high} << 64 | value.low; }

spillway_int128 halves_of(Uint128 bits) {
  return {static_cast<std::uint64_t>(bits), static_cast<std::uint64_t>(bits >> 64)};
}

// Passes the next column's value to deliver(), unless it is null.
template <typename Value, typename Deliver>
spillway_status read_column(spillway_key_reader* handle,
                            std::optional<Value> (KeyReader::*read)(ColumnOrder),
                            std::uint32_t order, spillway_error** error, Deliver deliver) {
  return attempt(error, [&] {
    KeyReader reader = given(handle).reader;
    if (reader.at_end()) return SPILLWAY_END;
    std::optional<Value> value = (reader.*read)(order_of(order));
    if (value) deliver(*value);
    handle->reader = reader;
    return value ? SPILLWAY_OK : SPILLWAY_NULL;
  });
}

}  // namespace

ColumnOrder c::order_of(std::uint32_t bits) {
  require(bits <= (SPILLWAY_DESCENDING | SPILLWAY_NULLS_FIRST), "the order has an unknown bit");
  return {(bits & SPILLWAY_DESCENDING) != 0, (bits & SPILLWAY_NULLS_FIRST) != 0};
}

spillway_status spillway_collation_new(const char* locale, spillway_collation** collation,
                                       spillway_error** error) {
  return create(collation, error,
                [&] { return new spillway_collation{Collation(&given(locale))}; });
}

void spillway_collation_free(spillway_collation* collation) { delete collation; }

spillway_status spillway_key_new(spillway_key** key, spillway_error** error) {
  return create(key, error, [] { return new spillway_key; });
}

spillway_status spillway_key_clear(spillway_key* key, spillway_error** error) {
  return attempt(error, [&] { given(key).builder.clear(); });
}

spillway_status spillway_key_add_int(spillway_key* key, int64_t value, uint32_t order,
                                     spillway_error** error) {
  return attempt(error, [&] { given(key).builder.add_int(value, order_of(order)); });
}

spillway_status spillway_key_add_uint(spillway_key* key, uint64_t value, uint32_t order,
                                      spillway_error** error) {
  return attempt(error, [&] { given(key).builder.add_uint(value, order_of(order)); });
}

spillway_status spillway_key_add_int128(spillway_key* key, spillway_int128 value, uint32_t order,
                                        spillway_error** error) {
  return attempt(error, [&] {
    given(key).builder.add_int128(static_cast<Int128>(bits_of(value)), order_of(order));
  });
}

spillway_status spillway_key_add_uint128(spillway_key* key, spillway_int128 value, uint32_t order,
                                         spillway_error** error) {
  return attempt(error, [&] { given(key).builder.add_uint128(bits_of(value), order_of(order)); });
}

spillway_status spillway_key_add_decimal(spillway_key* key, spillway_int128 unscaled, int16_t scale,
                                         uint32_t order, spillway_error** error) {
  return attempt(error, [&] {
    given(key).builder.add_decimal({static_cast<Int128>(bits_of(unscaled)), scale},
                                   order_of(order));
  });
}

spillway_status spillway_key_add_double(spillway_key* key, double value, uint32_t order,
                                        spillway_error** error) {
  return attempt(error, [&] { given(key).builder.add_double(value, order_of(order)); });
}

spillway_status spillway_key_add_string(spillway_key* key, const void* bytes, size_t size,
                                        uint32_t order, spillway_error** error) {
  return attempt(error,
                 [&] { given(key).builder.add_string(view_of(bytes, size), order_of(order)); });
}

spillway_status spillway_key_add_collated(spillway_key* key, const void* bytes, size_t size,
                                          const spillway_collation* collation, uint32_t order,
                                          spillway_error** error) {
  return attempt(error, [&] {
    given(key).builder.add_collated(view_of(bytes, size), given(collation).collation,
                                    order_of(order));
  });
}

spillway_status spillway_key_add_null(spillway_key* key, uint32_t order, spillway_error** error) {
  return attempt(error, [&] { given(key).builder.add_null(order_of(order)); });
}

spillway_status spillway_key_bytes(const spillway_key* key, const void** bytes, size_t* size,
                                   spillway_error** error) {
  return attempt(error, [&] {
    const std::string_view built = given(key).builder.bytes();
    given(bytes) = built.data();
    given(size) = built.size();
  });
}

void spillway_key_free(spillway_key* key) { delete key; }

spillway_status spillway_key_reader_new(spillway_key_reader** reader, spillway_error** error) {
  return create(reader, error, [] { return new spillway_key_reader; });
}

spillway_status spillway_key_reader_reset(spillway_key_reader* reader, const void* bytes,
                                          size_t size, spillway_error** error) {
  return attempt(error, [&] { given(reader).reader = KeyReader(view_of(bytes, size)); });
}

spillway_status spillway_key_read_int(spillway_key_reader* reader, uint32_t order, int64_t* value,
                                      spillway_error** error) {
  return read_column(reader, &KeyReader::read_int, order, error,
                     [&](std::int64_t read) { given(value) = read; });
}

spillway_status spillway_key_read_uint(spillway_key_reader* reader, uint32_t order, uint64_t* value,
                                       spillway_error** error) {
  return read_column(reader, &KeyReader::read_uint, order, error,
                     [&](std::uint64_t read) { given(value) = read; });
}

spillway_status spillway_key_read_int128(spillway_key_reader* reader, uint32_t order,
                                         spillway_int128* value, spillway_error** error) {
  return read_column(reader, &KeyReader::read_int128, order, error,
                     [&](Int128 read) { given(value) = halves_of(read); });
}

spillway_status spillway_key_read_uint128(spillway_key_reader* reader, uint32_t order,
                                          spillway_int128* value, spillway_error** error) {
  return read_column(reader, &KeyReader::read_uint128, order, error,
                     [&](Uint128 read) { given(value) = halves_of(read); });
}

spillway_status spillway_key_read_decimal(spillway_key_reader* reader, uint32_t order,
                                          spillway_int128* unscaled, int16_t* scale,
                                          spillway_error** error) {
  return read_column(reader, &KeyReader::read_decimal, order, error, [&](const Decimal& read) {
    given(unscaled) = halves_of(read.unscaled);
    given(scale) = read.scale;
  });
}

spillway_status spillway_key_read_double(spillway_key_reader* reader, uint32_t order, double* value,
                                         spillway_error** error) {
  return read_column(reader, &KeyReader::read_double, order, error,
                     [&](double read) { given(value) = read; });
}

spillway_status spillway_key_read_string(spillway_key_reader* reader, uint32_t order,
                                         const void** bytes, size_t* size, spillway_error** error) {
  return read_column(reader, &KeyReader::read_string, order, error, [&](std::string& read) {
    reader->last_string = std::move(read);
    given(bytes) = reader->last_string.data();
    given(size) = reader->last_string.size();
  });
}

void spillway_key_reader_free(spillway_key_reader* reader) { delete reader; }
