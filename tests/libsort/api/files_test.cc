// The commands' tests cover the options. These are what only a program can see.

#include <spillway/sort_files.h>

#include "tests/libsort/api/failures.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

TEST(PublicSortFiles, SortsJoinsAndChecks) {
  const Scratch scratch;
  const std::string out = scratch.path("out");
  const std::string prices = scratch.write("prices", "id,price\nb,10\na,9\n");
  const Stats stats =
      sort_files({.inputs = {prices}, .output = out, .csv = true, .by = {"price:number"}});
  EXPECT_EQ(scratch.read("out"), "id,price\na,9\nb,10\n");
  EXPECT_EQ(stats.counters.at("REDUCE_OUTPUT_RECORDS"), 2);
  sort_files({.inputs = {prices, scratch.write("names", "id,name\nb,fig\n")},
              .output = out,
              .csv = true,
              .by = {"id"},
              .join = "inner"});
  EXPECT_EQ(scratch.read("out"), "id,price,name\nb,10,fig\n");

  const std::string lines = scratch.write("lines", "a 2\nb 10\nc 3\n");
  EXPECT_FALSE(check_order({.inputs = {lines}}));
  EXPECT_THAT(check_order({.inputs = {lines}, .keys = {"+1n -2"}}),
              testing::Optional(testing::FieldsAre(lines, 3, "c 3")));
}

TEST(PublicSortFiles, ReadsJsonOnlyWithItsParsers) {
  const Scratch scratch;
  FileSortOptions options{.inputs = {scratch.write("in", "{\"n\":10}\n{\"n\":9}\n")},
                          .output = scratch.path("out"),
                          .jsonl = true,
                          .by = {"n"}};
  EXPECT_THAT([&] { sort_files(options); },
              fails_with(ErrorCode::invalid_argument, "text_parsers()"));
  options.parsers = text_parsers();
  sort_files(options);
  EXPECT_EQ(scratch.read("out"), "{\"n\":9}\n{\"n\":10}\n");
}

TEST(PublicSortFiles, AFailureOrACancellationLeavesTheOutputAsItWas) {
  const Scratch scratch;
  const FileSortOptions good{.inputs = {scratch.write("in", "b\na\n")},
                             .output = scratch.write("out", "old")};
  const auto with = [&](auto member, auto value) {
    return [=] {
      FileSortOptions options = good;
      options.*member = value;
      sort_files(options);
    };
  };
  EXPECT_THAT(with(&FileSortOptions::inputs, std::vector{scratch.path("absent")}),
              testing::Throws<Error>(
                  testing::AllOf(testing::Property(&Error::error_number, ENOENT),
                                 testing::Property(&Error::path, scratch.path("absent")))));
  EXPECT_THAT(
      with(&FileSortOptions::on_progress, [](const Progress&) { throw std::logic_error("stop"); }),
      testing::Throws<std::logic_error>());
  EXPECT_THAT(with(&FileSortOptions::inputs, std::vector<std::string>()),
              fails_with(ErrorCode::invalid_argument));
  EXPECT_THAT(with(&FileSortOptions::ordering, "x"),
              fails_with(ErrorCode::invalid_argument, "'x'"));
  EXPECT_THAT(with(&FileSortOptions::locale, "xx_XX"),
              fails_with(ErrorCode::invalid_argument, "not installed"));
  EXPECT_THAT(with(&FileSortOptions::preset, "bam"),
              fails_with(ErrorCode::invalid_argument, "vcf"));
  EXPECT_EQ(scratch.read("out"), "old");
  EXPECT_THAT(scratch.list(), testing::ElementsAre("in", "out"));
}

}  // namespace
}  // namespace spillway::test
