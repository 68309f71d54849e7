// Seeded records that are hard to sort.
#pragma once

#include <random>
#include <string>
#include <vector>

namespace spillway::test {

using Random = std::mt19937_64;

inline std::size_t between(Random& random, std::size_t least, std::size_t most) {
  return least + random() % (most - least + 1);
}

template <typename T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

// Keys from a small alphabet with NUL and 0xff in it, often repeated and often after a long shared
// start. None holds a line feed.
inline std::vector<std::string> random_keys(Random& random, std::size_t count) {
  const std::string alphabet = std::string("a\0\xff b9z", 7).substr(0, between(random, 1, 7));
  const std::string start(one_of<std::size_t>(random, {0, 0, 4, 5, 30, 300}), 'p');
  const auto longest = one_of<std::size_t>(random, {1, 6, 11, 40});
  std::vector<std::string> keys(count);
  for (std::string& key : keys) {
    if (random() % 8 != 0) key = start;
    for (std::size_t i = between(random, 0, longest); i > 0; --i) {
      key += alphabet[random() % alphabet.size()];
    }
  }
  return keys;
}

inline std::string as_lines(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text.append(line) += '\n';
  return text;
}

}  // namespace spillway::test
