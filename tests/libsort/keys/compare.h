// Compares texts under a key type as the engine does.
#pragma once

#include <string>
#include <vector>

#include "libsort/keys/key_type.h"
#include "libsort/keys/locale.h"
#include "tests/libsort/records.h"

namespace spillway::test {

inline LocalePointer c_locale() { return std::make_shared<Locale>("C"); }

inline std::string random_digits(Random& random, std::size_t most) {
  std::string digits(between(random, 1, most), '0');
  for (char& digit : digits) digit = one_of(random, {'0', '0', '9', "12345678"[random() % 8]});
  return digits;
}

inline std::string with_slack(const std::string& text) {
  return text + std::string(kSlackBytes, '7');
}

inline std::vector<Word> words_of(const KeyType& type, const std::string& text) {
  std::vector<Word> words(kMaxColumnWords);
  words.resize(type.encode({with_slack(text).data(), text.size()}, words.data()) - words.data());
  return words;
}

// By words, and by the comparator if those are equal and inexact.
inline int compare(const KeyType& type, const std::string& a, const std::string& b) {
  const std::vector<Word> x = words_of(type, a);
  const std::vector<Word> y = words_of(type, b);
  if (x != y) return x < y ? -1 : 1;
  if ((x.back() & kInexact) == 0) return 0;
  return type.compare({with_slack(a).data(), a.size()}, {with_slack(b).data(), b.size()});
}

}  // namespace spillway::test
