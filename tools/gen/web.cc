// What web servers leave behind: lines that agree for dozens of bytes before they differ.
#include "tools/gen/calendar.h"
#include "tools/gen/kinds.h"
#include "tools/gen/random_generator.h"
#include "tools/gen/vocabulary.h"

namespace spillway::gen {
namespace {

class Urls final : public RandomGenerator {
 public:
  using RandomGenerator::RandomGenerator;

  void write_record(Cursor& out) override {
    static constexpr std::string_view kSites[] = {
        "https://www.example.com/catalog/products/",
        "https://www.example.com/catalog/reviews/",
        "https://www.example.com/community/forum/threads/",
        "https://en.encyclopedia.example.org/wiki/",
        "https://static.cdn.example.net/assets/images/",
        "https://www.example.org/news/world/articles/",
        "https://api.example.com/v2/accounts/",
        "http://archive.example.edu/pub/collections/"};
    static constexpr std::string_view kQueries[] = {
        "?id=", ".html?ref=", "/index.html?page=", "?utm_source=newsletter&item="};
    out.text(random_.pick_skewed(kSites));
    out.word(sections_.draw(random_)).put('/').word(sections_.draw(random_)).put('/');
    for (std::uint64_t left = random_.between(2, 5); left > 0; --left) {
      out.word(titles_.draw(random_)).put('-');
    }
    out.word(titles_.draw_evenly(random_)).text(random_.pick(kQueries));
    out.number(random_.any_magnitude(32)).put('\n');
  }

 private:
  Vocabulary sections_{8};
  Vocabulary titles_{14};
};

// A request is stamped when it starts and logged when it ends, so most lines are a few places out
// of order and the odd slow one is thousands of places out.
class Log final : public RandomGenerator {
 public:
  using RandomGenerator::RandomGenerator;

  void write_record(Cursor& out) override {
    static constexpr ShortText kMethods[] = {"GET", "GET", "POST", "PUT", "DELETE"};
    static constexpr ShortText kStatuses[] = {"200", "200", "200", "304", "404", "302", "500"};
    now_us_ += random_.below(4000);
    const std::uint64_t duration_us = random_.below(random_.one_in(500) ? 30'000'000 : 8000);
    write_timestamp(out, now_us_ - duration_us);
    out.text(" web-")
        .digits(random_.below(24), 2)
        .text(duration_us > 1'000'000 ? " WARN " : " INFO ");
    out.word(random_.pick_skewed(kMethods)).text(" /api/").word(resources_.draw(random_)).put('/');
    out.number(random_.any_magnitude(24)).text(" status=").word(random_.pick_skewed(kStatuses));
    out.text(" us=").number(duration_us).text(" trace=").digits<16>(random_.next(), 16).put('\n');
  }

 private:
  Vocabulary resources_{10};
  std::uint64_t now_us_ = 1'709'251'200'000'000;  // 2024-03-01.
};

}  // namespace

std::unique_ptr<Generator> make_urls(std::uint64_t seed) { return std::make_unique<Urls>(seed); }

std::unique_ptr<Generator> make_log(std::uint64_t seed) { return std::make_unique<Log>(seed); }

}  // namespace spillway::gen
