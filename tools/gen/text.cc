// Plain text: noise, words and phrases.
#include "tools/gen/kinds.h"
#include "tools/gen/random_generator.h"
#include "tools/gen/vocabulary.h"

namespace spillway::gen {
namespace {

class RandomLines final : public RandomGenerator {
 public:
  RandomLines(std::uint64_t seed, std::size_t line_bytes)
      : RandomGenerator(seed), line_bytes_(line_bytes) {}

  [[nodiscard]] std::size_t most_record_bytes() const override { return line_bytes_; }
  void write_record(Cursor& out) override {
    constexpr char kAlphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::size_t left = line_bytes_ - 1;
    for (; left >= 9; left -= 9) out.digits<64>(random_.next(), 9, kAlphabet);
    if (left > 0) out.digits<64>(random_.next(), left, kAlphabet);
    out.put('\n');
  }

 private:
  const std::size_t line_bytes_;
};

class Words final : public RandomGenerator {
 public:
  using RandomGenerator::RandomGenerator;

  void write_record(Cursor& out) override { out.word(vocabulary_.draw(random_)).put('\n'); }

 private:
  Vocabulary vocabulary_{20};
};

// Short phrases recur in several spellings, so folding their case leaves ties to break.
class MixedCase final : public RandomGenerator {
 public:
  using RandomGenerator::RandomGenerator;

  void write_record(Cursor& out) override {
    // Per word: lower case, Title Case or UPPER CASE.
    constexpr std::uint8_t kCapitals[] = {0, 0, 0, 1, 1, 1, 1, sizeof ShortText::bytes};
    for (std::uint64_t left = random_.between(2, 8); left > 0; --left) {
      char* const start = out.position();
      const ShortText& word = vocabulary_.draw(random_);
      out.word(word).put(left > 1 ? ' ' : '\n');
      const std::uint8_t capitals = std::min(random_.pick(kCapitals), word.size);
      for (std::uint8_t i = 0; i < capitals; ++i)
        start[i] = static_cast<char>(start[i] - 'a' + 'A');
    }
  }

 private:
  Vocabulary vocabulary_{16};
};

}  // namespace

std::unique_ptr<Generator> make_random(std::uint64_t seed) { return make_random_lines(seed, 100); }

std::unique_ptr<Generator> make_random_lines(std::uint64_t seed, std::size_t line_bytes) {
  return std::make_unique<RandomLines>(seed, line_bytes);
}

std::unique_ptr<Generator> make_words(std::uint64_t seed) { return std::make_unique<Words>(seed); }

std::unique_ptr<Generator> make_mixed_case(std::uint64_t seed) {
  return std::make_unique<MixedCase>(seed);
}

}  // namespace spillway::gen
