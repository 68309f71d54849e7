// Made-up words that behave like a language's: the frequent ones are short, letters are unevenly
// used, and rarer words come in families that share a stem.
#pragma once

#include <vector>

#include "tools/gen/cursor.h"
#include "tools/gen/random.h"

namespace spillway::gen {

// Lower-case ASCII. The words do not depend on any seed.
class Vocabulary {
 public:
  // Holds 2^bits words, a few of which coincide.
  explicit Vocabulary(unsigned bits);

  // By Zipf's law.
  const ShortText& draw(Random& random) const { return words_[random.zipf(bits_)]; }
  const ShortText& draw_evenly(Random& random) const { return words_[random.below(words_.size())]; }

 private:
  unsigned bits_;
  std::vector<ShortText> words_;
};

}  // namespace spillway::gen
