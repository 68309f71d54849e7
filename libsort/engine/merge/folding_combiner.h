// A combiner that makes one record of those that have one key.
#pragma once

#include <string>

#include "libsort/engine/buffer/combiner.h"

namespace spillway {

class FoldingCombiner : public Combiner {
 public:
  // `next` has the key of `kept` and came after it. Either folds it into `kept`, leaving the key
  // as it is, or returns false, and then `next` is kept in its turn. Slack follows both.
  virtual bool fold(std::string& kept, std::string_view next) const = 0;

  [[nodiscard]] std::unique_ptr<Pass> begin() const final;
};

}  // namespace spillway
