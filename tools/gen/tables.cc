// Records with several columns.
#include "tools/gen/calendar.h"
#include "tools/gen/kinds.h"
#include "tools/gen/names.h"
#include "tools/gen/random_generator.h"
#include "tools/gen/vocabulary.h"

namespace spillway::gen {
namespace {

struct Chromosome {
  ShortText name;
  std::uint64_t megabases;
};

// The human genome, roughly.
constexpr Chromosome kChromosomes[] = {
    {"chr1", 248},  {"chr2", 242},  {"chr3", 198},  {"chr4", 190},  {"chr5", 181},  {"chr6", 170},
    {"chr7", 159},  {"chr8", 145},  {"chr9", 138},  {"chr10", 133}, {"chr11", 135}, {"chr12", 133},
    {"chr13", 114}, {"chr14", 107}, {"chr15", 101}, {"chr16", 90},  {"chr17", 83},  {"chr18", 80},
    {"chr19", 58},  {"chr20", 64},  {"chr21", 46},  {"chr22", 50},  {"chrX", 156},  {"chrY", 57}};

// BED6 in the order a sequencer would give it. A quarter of the reads pile up on peaks, where many
// share a start.
class Bed final : public RandomGenerator {
 public:
  using RandomGenerator::RandomGenerator;

  void write_record(Cursor& out) override {
    Random place(random_.one_in(4) ? random_.zipf(16) : random_.next());
    const Chromosome& chromosome = pick_by_length(place);
    const std::uint64_t site = place.below(chromosome.megabases * 1'000'000);
    const std::uint64_t start = site + random_.below(500);
    out.word(chromosome.name).put('\t').number(start).put('\t');
    out.number(start + random_.between(36, 600)).text("\tread").number(++reads_).put('\t');
    out.number(random_.below(1001)).put('\t').put("+-"[random_.below(2)]).put('\n');
  }

 private:
  static const Chromosome& pick_by_length(Random& random) {
    while (true) {
      const Chromosome& chromosome = random.pick(kChromosomes);
      if (random.below(kChromosomes[0].megabases) < chromosome.megabases) return chromosome;
    }
  }

  std::uint64_t reads_ = 0;
};

// RFC 4180, quoted only where it must be, with LF between records.
class Csv final : public RandomGenerator {
 public:
  using RandomGenerator::RandomGenerator;

  [[nodiscard]] std::string_view header() const override { return "id,name,note,date,amount\n"; }

  void write_record(Cursor& out) override {
    constexpr std::uint64_t kFirstDay = 10'957;  // 2000-01-01.
    write_name(out.number(++rows_).put(','));
    write_note(out.put(','));
    write_date(out.put(','), kFirstDay + random_.below(25 * 365));
    const std::uint64_t cents = 1 + random_.below(std::uint64_t{1} << random_.between(10, 28));
    out.text(random_.one_in(10) ? ",-" : ",")
        .number(cents / 100)
        .put('.')
        .digits(cents, 2)
        .put('\n');
  }

 private:
  void write_name(Cursor& out) {
    if (random_.one_in(3)) {
      write_family_name(out.put('"'), random_);
      write_given_name(out.text(", "), random_);
      out.put('"');
    } else {
      write_given_name(out, random_);
      write_family_name(out.put(' '), random_);
    }
  }

  void write_note(Cursor& out) {
    if (random_.one_in(10)) return;
    if (random_.one_in(2)) return write_phrase(out);
    write_phrase(out.put('"'));
    write_phrase(out.text(random_.one_in(25) ? "\n" : ", "));
    if (random_.one_in(5)) out.text(" \"\"").word(words_.draw(random_)).text("\"\"");
    out.put('"');
  }

  void write_phrase(Cursor& out) {
    out.word(words_.draw(random_));
    for (std::uint64_t left = random_.between(1, 4); left > 0; --left) {
      out.put(' ').word(words_.draw(random_));
    }
  }

  Vocabulary words_{14};
  std::uint64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<Generator> make_bed(std::uint64_t seed) { return std::make_unique<Bed>(seed); }

std::unique_ptr<Generator> make_csv(std::uint64_t seed) { return std::make_unique<Csv>(seed); }

}  // namespace spillway::gen
