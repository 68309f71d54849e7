// What -u, --count and a limit for each group do to neighbouring records.
#pragma once

#include "libsort/engine/buffer/combiner.h"
#include "libsort/keys/order.h"
#include "libsort/records/keyed_layout.h"

namespace spillway {

// sort -u: keeps the first record of each key.
std::unique_ptr<Combiner> make_unique_combiner();

// sort -mu. A merge reports a record that is out of order as a repeat, so this compares the keys
// itself. Borrows `order`.
std::unique_ptr<Combiner> make_checking_unique_combiner(const Order& order);

// uniq -c: adds up the trailers of identical records, or of all that have one key. The first stays.
std::unique_ptr<Combiner> make_counting_combiner(bool needs_same_bytes);

// Keeps the first records of each group. The order has to keep groups together.
struct GroupLimit {
  KeyedLayout layout;
  std::size_t trailer_bytes = 0;
  std::uint64_t records = 0;
  bool drops_repeats = false;
};
std::unique_ptr<Combiner> make_group_limit_combiner(const GroupLimit& limit);

}  // namespace spillway
