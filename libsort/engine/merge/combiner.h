// The hook that reduces records with equal keys, in every spill and every merge.
#pragma once

#include <memory>
#include <string>

#include "libsort/engine/buffer/stage.h"

namespace spillway {

// Shared by all threads.
class Combiner {
 public:
  virtual ~Combiner() = default;

  // `next` has the key of `kept` and came after it. Either folds it into `kept`, leaving the key
  // as it is, or returns false, and then `next` is kept in its turn. Slack follows both.
  virtual bool fold(std::string& kept, std::string_view next) const = 0;

  // The same rule in a form that needs no call and no copy, if it has one.
  [[nodiscard]] virtual Repeats shortcut() const { return Repeats::keep; }
};

// sort -u: keeps the first record of each key.
std::unique_ptr<Combiner> make_unique_combiner();

// sort -mu. A merge reports a record that is out of order as a repeat, so this compares the keys
// itself. Borrows `order`.
std::unique_ptr<Combiner> make_checking_unique_combiner(const Order& order);

// uniq -c: adds up the trailers of identical records.
constexpr std::size_t kCountBytes = sizeof(std::uint64_t);
std::unique_ptr<Combiner> make_counting_combiner();
// Adds up those of all records with one key, and keeps the first record.
std::unique_ptr<Combiner> make_key_counting_combiner();

}  // namespace spillway
