#include "libsort/keys/order.h"

#include <cassert>
#include <string>

#include <spillway/error.h>

namespace spillway {

Order::Order(std::vector<std::unique_ptr<Column>> columns, Tail tail)
    : columns_(std::move(columns)), tail_(tail), tail_flip_(tail.descending ? kComplement : 0) {
  assert(has_columns() || tail_.extent != Tail::Extent::none);
  if (columns_.size() > kMaxColumns) {
    throw Error(ErrorCode::limit, "too many keys: the limit is " + std::to_string(kMaxColumns));
  }
}

}  // namespace spillway
