// Numbers in the notations that sort's -n, -g, -h and -V read.
#include "tools/gen/kinds.h"
#include "tools/gen/random_generator.h"
#include "tools/gen/vocabulary.h"

namespace spillway::gen {
namespace {

constexpr ShortText kSigns[] = {"", "-"};

class Integers final : public RandomGenerator {
 public:
  using RandomGenerator::RandomGenerator;

  void write_record(Cursor& out) override {
    const std::uint64_t magnitude = random_.any_magnitude(63);
    if (magnitude != 0) out.word(random_.pick(kSigns));
    out.number(magnitude).put('\n');
  }
};

// What %f, %e and a shortest round trip print, with the odd infinity. There are no NaNs, whose
// order among themselves differs between versions of GNU sort.
class Floats final : public RandomGenerator {
 public:
  using RandomGenerator::RandomGenerator;

  void write_record(Cursor& out) override {
    static constexpr std::uint8_t kFractionDigits[] = {2, 4, 6, 6, 9, 15, 16};
    out.word(random_.pick(kSigns));
    if (random_.one_in(10'000)) {
      out.text("inf\n");
      return;
    }
    const bool scientific = random_.one_in(2);
    const std::size_t fraction_digits = random_.pick(kFractionDigits);
    out.number(scientific ? random_.between(1, 9) : random_.any_magnitude(24));
    out.put('.').digits(random_.next(), fraction_digits);
    if (scientific) {
      const std::uint64_t exponent = random_.below(random_.one_in(20) ? 300 : 30);
      out.put('e').put("+-"[random_.below(2)]).digits(exponent, exponent < 100 ? 2 : 3);
    }
    out.put('\n');
  }
};

// There are only a few thousand distinct sizes, so most comparisons fall through to the path.
class Sizes final : public RandomGenerator {
 public:
  using RandomGenerator::RandomGenerator;

  void write_record(Cursor& out) override {
    static constexpr ShortText kRoots[] = {"./home", "./var/lib", "./usr/share", "./srv/data",
                                           "./opt"};
    write_size(out);
    out.put('\t').word(random_.pick_skewed(kRoots));
    for (std::uint64_t depth = random_.between(1, 3); depth > 0; --depth) {
      out.put('/').word(names_.draw(random_));
    }
    out.put('/').word(names_.draw_evenly(random_)).put('\n');
  }

 private:
  void write_size(Cursor& out) {
    static constexpr char kUnits[] = {'K', 'K', 'M', 'M', 'G', 'T'};
    const std::uint64_t units = random_.any_magnitude(10);
    out.number(units);
    if (units == 0) return;
    if (units < 10) out.put('.').digits(random_.next(), 1);
    out.put(random_.pick_skewed(kUnits));
  }

  Vocabulary names_{14};
};

class Versions final : public RandomGenerator {
 public:
  using RandomGenerator::RandomGenerator;

  void write_record(Cursor& out) override {
    static constexpr ShortText kFamilies[] = {"", "lib", "python3-", "node-", "linux-image-"};
    static constexpr ShortText kStages[] = {"~rc", "~beta", "-alpha.", "+dfsg", "+git2024", "p"};
    static constexpr ShortText kEndings[] = {"", ".tar.gz", "_amd64.deb", "+deb12u1",
                                             ".el9.x86_64.rpm"};
    out.word(random_.pick_skewed(kFamilies)).word(packages_.draw(random_)).put('-');
    out.number(random_.any_magnitude(5)).put('.').number(random_.below(32));
    if (!random_.one_in(5)) out.put('.').number(random_.any_magnitude(9));
    if (random_.one_in(4)) out.word(random_.pick(kStages)).number(random_.between(1, 12));
    if (random_.one_in(2)) out.put('-').number(random_.between(1, 20));
    out.word(random_.pick_skewed(kEndings)).put('\n');
  }

 private:
  Vocabulary packages_{14};
};

}  // namespace

std::unique_ptr<Generator> make_integers(std::uint64_t seed) {
  return std::make_unique<Integers>(seed);
}

std::unique_ptr<Generator> make_floats(std::uint64_t seed) {
  return std::make_unique<Floats>(seed);
}

std::unique_ptr<Generator> make_sizes(std::uint64_t seed) { return std::make_unique<Sizes>(seed); }

std::unique_ptr<Generator> make_versions(std::uint64_t seed) {
  return std::make_unique<Versions>(seed);
}

}  // namespace spillway::gen
