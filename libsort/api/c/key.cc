#include <spillway/key.h>

#include "libsort/api/c/boundary.h"

using namespace spillway;
using namespace spillway::c;

// NOLINTNEXTLINE(readability-identifier-naming)
struct spillway_key {
  KeyBuilder builder;
};

namespace {

ColumnOrder order_of(std::uint32_t bits) {
  require(bits <= (SPILLWAY_DESCENDING | SPILLWAY_NULLS_FIRST), "the order has an unknown bit");
  return {(bits & SPILLWAY_DESCENDING) != 0, (bits & SPILLWAY_NULLS_FIRST) != 0};
}

}  // namespace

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

spillway_status spillway_key_add_double(spillway_key* key, double value, uint32_t order,
                                        spillway_error** error) {
  return attempt(error, [&] { given(key).builder.add_double(value, order_of(order)); });
}

spillway_status spillway_key_add_string(spillway_key* key, const void* bytes, size_t size,
                                        uint32_t order, spillway_error** error) {
  return attempt(error,
                 [&] { given(key).builder.add_string(view_of(bytes, size), order_of(order)); });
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
