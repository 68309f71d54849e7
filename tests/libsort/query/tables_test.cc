// Tables on several threads, against results that are worked out here, and the accounts of their
// rows.
#include <gmock/gmock.h>

#include <spillway/sort_files.h>
#include <map>
#include "libsort/engine/buffer/repeat_cache.h"
#include "libsort/query/checks/check_summary.h"
#include "libsort/query/compile.h"
#include "libsort/query/operators/row_mapper.h"
#include "libsort/query/row_accounts.h"
#include "tests/libsort/records.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

struct Sale {
  std::size_t id = 0;
  std::size_t cents = 0;
  std::string row;  // Without its line end.
};

class ThreadedTables : public testing::Test {
 protected:
  // Some notes have line breaks that look like the ends of rows, and a few are longer than a chunk.
  void make_sales(std::size_t count, std::size_t ids) {
    Random random(count);
    std::string text = "id,note,amount\n";
    for (std::size_t number = 0; number < count; ++number) {
      Sale& sale = sales_.emplace_back(Sale{between(random, 1, ids), between(random, 100, 9999)});
      std::string note =
          one_of(random, {"plain", "\"a, \"\"b\"\"\"", "\"x\n7,y,1.00\n\"", "5\" disk"});
      if (number % 9000 == 4500) {
        note = "\"";
        for (auto lines = one_of(random, {1000, 30'000}); lines > 0; --lines)
          note += "7,within,1.00\n";
        note += '"';
      }
      sale.row = std::to_string(sale.id) + "," + note + "," + amount(sale.cents);
      text += sale.row + "\n";
    }
    options_.inputs = {scratch_.write("sales", text)};
    std::ranges::stable_sort(sales_, {}, &Sale::id);
  }

  static std::string amount(std::size_t cents) {
    return std::to_string(cents / 100) + "." + std::to_string(100 + cents % 100).substr(1);
  }

  void expect_result(const std::string& expected) {
    stats_ = sort_files(options_);
    EXPECT_TRUE(scratch_.read("out") == expected);
  }

  const Scratch scratch_;
  FileSortOptions options_{.output = scratch_.path("out"),
                           .csv = true,
                           .settings = {.memory_bytes = 8 * kMiB,
                                        .threads = 3,
                                        .temp_directories = {scratch_.path()},
                                        .buffer_bytes = 2 * kMiB}};
  std::vector<Sale> sales_;  // By id.
  Stats stats_;
};

TEST_F(ThreadedTables, RowsStayWholeWhereverAChunkIsCut) {
  make_sales(80'000, 5000);
  options_.by = {"id:number"};
  std::string expected = "id,note,amount\n";
  for (const Sale& sale : sales_) expected += sale.row + "\n";
  expect_result(expected);
  EXPECT_GT(stats_.spills.size(), 1);
  EXPECT_EQ(stats_.counters.at("MAP_INPUT_RECORDS"), sales_.size());
}

TEST_F(ThreadedTables, ABadCellIsBlamedOnItsLineAfterQuotedLineBreaks) {
  make_sales(40'000, 5000);
  const std::string start = scratch_.read("sales");
  scratch_.write("sales", start + "x,bad,1\n" + start.substr(start.find('\n') + 1));
  options_.by = {"id:number"};
  const std::string line = "line " + std::to_string(std::ranges::count(start, '\n') + 1) + ",";
  EXPECT_THAT([&] { sort_files(options_); },
              testing::ThrowsMessage<Error>(testing::HasSubstr(line)));
}

TEST_F(ThreadedTables, GroupsAddUpWhetherOrNotTheyFitInMemory) {
  for (const std::size_t ids : {3, 60'000}) {
    sales_.clear();
    make_sales(80'000, ids);
    std::map<std::size_t, std::pair<std::size_t, std::size_t>> groups;
    for (const Sale& sale : sales_)
      groups[sale.id] = {groups[sale.id].first + 1, groups[sale.id].second + sale.cents};
    std::string expected = "id,count,sum_amount\n";
    for (const auto& [id, group] : groups)
      expected += std::to_string(id) + "," + std::to_string(group.first) + "," +
                  amount(group.second) + "\n";
    options_.per = {"id:number"};
    options_.count = true;
    options_.sums = {"amount"};
    expect_result(expected);
  }
}

TEST_F(ThreadedTables, AGroupHasTheSpellingOfItsFirstRowWhicheverThreadComesFirst) {
  std::string text = "id\n";
  std::string expected = "id,count\n";
  // The second spelling of each id is in a later chunk, and often earlier within that.
  for (const char* const zeros : {"", "0", "00"}) {
    for (int id = 1; id <= 20'000; ++id) text += zeros + std::to_string(id) + "\n";
  }
  for (int id = 1; id <= 20'000; ++id) expected += std::to_string(id) + ",3\n";
  options_.inputs = {scratch_.write("ids", text)};
  options_.per = {"id:number"};
  options_.count = true;
  expect_result(expected);
}

TEST_F(ThreadedTables, EachGroupKeepsItsFirstRows) {
  make_sales(80'000, 40);
  std::ranges::stable_sort(sales_, {},
                           [](const Sale& sale) { return std::pair(sale.id, sale.cents); });
  std::string expected = "id,note,amount\n";
  std::map<std::size_t, int> seen;
  for (const Sale& sale : sales_) {
    if (++seen[sale.id] <= 1500) expected += sale.row + "\n";
  }
  options_.per = {"id:number"};
  options_.by = {"amount:number"};
  options_.limit = 1500;
  expect_result(expected);
}

TEST_F(ThreadedTables, AJoinIsTheSameInOneFileAndInShards) {
  make_sales(40'000, 9000);
  std::string names = "id,name\n";
  for (int id = 2; id <= 9000; id += 2)
    names += std::to_string(id) + ",a\n" + std::to_string(id) + ",b\n";
  std::string rows;
  for (const Sale& sale : sales_)
    rows += sale.id % 2 == 0 ? sale.row + ",a\n" + sale.row + ",b\n" : sale.row + ",\n";
  const std::string header = "id,note,amount,name\n";
  options_.inputs.push_back(scratch_.write("names", names));
  options_.by = {"id:number"};
  options_.join = "left";
  expect_result(header + rows);

  options_.output = scratch_.path("part%d");
  options_.shards = 3;
  sort_files(options_);
  std::string found;
  for (const char* const name : {"part0", "part1", "part2"})
    found += scratch_.read(name).substr(header.size());
  EXPECT_TRUE(found == rows);
}

TEST(RowMapper, CountsAddUpThoughItsCacheForgets) {
  const Keying keying{.make_reader = plain_readers({})};
  for (unsigned seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const std::vector<std::string> lines = random_keys(random, 4000);
    std::map<std::string, std::uint64_t> expected;
    for (const std::string& line : lines) ++expected[line];
    const std::string text = as_lines(lines) + std::string(kSlackBytes, 'x');
    const Chunk chunk{.records = {text.data(), text.size() - kSlackBytes}};
    const auto mapper = row_mappers(keying, RowTrailer::count, RepeatCache::kLeastBytes)();
    std::map<std::string, std::uint64_t> counted;
    RecordList list;
    for (std::size_t offset = 0; offset < chunk.records.size(); list.clear()) {
      for (int batch = 0; batch < 3 && offset < chunk.records.size(); ++batch)
        offset += mapper->map(chunk, offset, SIZE_MAX, list).input.bytes;
      for (std::size_t i = 0; i < list.size(); ++i) {
        const std::string_view line = list[i].substr(0, list[i].size() - sizeof(std::uint64_t));
        counted[std::string(line)] += load<std::uint64_t>(line.end());
      }
    }
    ASSERT_TRUE(counted == expected) << "seed " << seed;
  }
}

TEST(CheckSummary, FindsARowThatIsLostOrInAnotherGroup) {
  const Scratch scratch;
  const std::string input = scratch.write("in", "g;v\na;1,5\nb;-2\n\na;1e-60\nb;\n");
  const auto check = [&](const std::string& rows) {
    return check_summary(
        {input}, {scratch.write("out", "g;count;sum_v\n" + rows)},
        compile_records({.csv = true, .per = {"g"}, .count = true, .sums = {"v"}}));
  };
  const std::string sum = "1,5" + std::string(58, '0') + "1";
  EXPECT_EQ(check("a;2;" + sum + "\nb;2;-2\n"), std::nullopt);
  EXPECT_EQ(check("a;2;1,5\nb;2;-2\n"), "sum_v");
  EXPECT_EQ(check("a;2;-2\nb;2;" + sum + "\n"), "sum_v");
  EXPECT_EQ(check("a;3;" + sum + "\nb;1;-2\n"), "count");
}

TEST(RowAccounts, ARecordThatIsLostOrRepeatedAtAnyStepFailsTheCheck) {
  Meter meter;
  meter.input_records = 100;
  meter.skipped_records = 3;
  meter.combiner_input_records = 50;
  meter.combiner_output_records = 40;
  meter.output_records = 20;
  RowAccounts accounts{
      .resumed = 5, .sorted = 92, .is_combined = true, .resorted = 92, .second_limit = 20};
  EXPECT_EQ(accounts.check(meter), 72);
  for (const std::uint64_t change : {std::uint64_t{1}, UINT64_MAX}) {
    for (std::uint64_t* const count :
         {&accounts.resumed, &accounts.sorted, &*accounts.resorted, &accounts.second_limit}) {
      *count += change;
      EXPECT_THROW(std::ignore = accounts.check(meter), Error);
      *count -= change;
    }
  }
}

}  // namespace
}  // namespace spillway::test
