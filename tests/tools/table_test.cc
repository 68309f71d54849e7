// --header, --csv and --by, on files as people and spreadsheets save them.

#include <gmock/gmock.h>

#include "tests/support/shell.h"

namespace spillway::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Tables : public testing::Test {
 protected:
  std::string sort(const std::string& options, std::string_view input) const {
    const Outcome outcome = scratch_.run("spillway sort " + options, input);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  std::string error(const std::string& options, std::string_view input) const {
    scratch_.write("t.csv", input);
    const Outcome outcome = scratch_.run("spillway sort " + options + " t.csv");
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  }

  Scratch scratch_;
};

TEST_F(Tables, AHeaderStaysOnTopAndIsWrittenOnce) {
  EXPECT_EQ(sort("--header=2 -n", "z\ny\n10\n9"), "z\ny\n9\n10\n");
  EXPECT_EQ(sort("--header=5", "z\ny"), "z\ny\n");
  EXPECT_EQ(sort("--header --count --limit 1", "h\nb\na\na\n"), "h\n      2 a\n");
  scratch_.write("a", "h\n2\n");
  scratch_.write("b", "h\n1\n3\n");
  for (const std::string mode : {"", "-m "}) {
    EXPECT_EQ(sort(mode + "--header /dev/null a b", ""), "h\n1\n2\n3\n");
    EXPECT_THAT(error(mode + "--header a", "other\n1\n"),
                HasSubstr("the header of 't.csv', 'other', differs from that of 'a', 'h'"));
  }
  EXPECT_EQ(sort("--header -c b", ""), "");
}

TEST_F(Tables, QuotedFieldsAreKeysWithoutTheirQuotesAndAreWrittenBackAsTheyWere) {
  const std::string rows[] = {"1,\"a\"\"b\"\n", "2,\"a,\nz\"\n", "3,b\n", "4, \"c,d\"\n",
                              "5,d 5\" disk\n"};
  const std::string input = "id,\"na\nme\"\n" + rows[4] + rows[2] + rows[1] + rows[3] + rows[0];
  for (const char* key : {"--by 2", "-k2,2"}) {
    EXPECT_EQ(sort(std::string("--csv ") + key, input),
              "id,\"na\nme\"\n" + rows[0] + rows[1] + rows[2] + rows[3] + rows[4]);
  }
}

TEST_F(Tables, SeparatorsLineEndsAndByteOrderMarksSurvive) {
  for (const std::string separator : {",", ";", "\t", "|"}) {
    for (const std::string end : {"\n", "\r\n", "\r"}) {
      for (const std::string start : {"", "\xef\xbb\xbf"}) {
        const auto row = [&](std::string a, const char* b) {
          return a.append(separator).append(b).append(end);
        };
        const std::string header = start + row("Größe", " Price ");
        std::string input = header + row("x", "10") + row("y", "9");
        input.resize(input.size() - end.size());
        EXPECT_EQ(sort("--csv --by price:number --by GRÖßE", input),
                  header + row("y", "9") + row("x", "10"));
      }
    }
  }
  EXPECT_EQ(sort("--csv --header=0 --by 1",
                 "\xef\xbb\xbf"
                 "b\na\n"),
            "\xef\xbb\xbf"
            "a\nb\n");
  EXPECT_EQ(sort("--csv --by b", "sep=;\na;b\n1;y\n2;x\n"), "sep=;\na;b\n2;x\n1;y\n");
  EXPECT_EQ(sort("--csv --by 2", "name, first;n\nb;2\na;1\n"), "name, first;n\na;1\nb;2\n");
}

TEST_F(Tables, EmptyCellsAndRowsGoLastInBothDirectionsAndTiesKeepTheirOrder) {
  const std::string input = "\n,\nk,n\na,\n\nb,2\nc\nd,1\ne,2\n";
  EXPECT_EQ(sort("--csv --by n:number", input), "\n,\nk,n\nd,1\nb,2\ne,2\na,\n\nc\n");
  EXPECT_EQ(sort("--csv --by n:number:desc", input), "\n,\nk,n\nb,2\ne,2\nd,1\na,\n\nc\n");
  EXPECT_EQ(sort("--csv --by n", ""), "");
}

TEST_F(Tables, ColumnsWorkWithoutCsvToo) {
  EXPECT_EQ(sort("--by size:size", "file name\tsize\nb b\t1M\na a\t2000K\n"),
            "file name\tsize\nb b\t1M\na a\t2000K\n");
  EXPECT_EQ(sort("--by 2:version", "a  1.10\n b 1.9\n"), " b 1.9\na  1.10\n");
  EXPECT_EQ(sort("-t : --by 2:date --date-format %d.%m.%Y", "a:1.2.2024\nb:2.1.2024\n"),
            "b:2.1.2024\na:1.2.2024\n");
}

TEST_F(Tables, MistakesAreNamedWithTheirPlaceAndRemedy) {
  EXPECT_THAT(error("--csv --by n:number", "k;n\n\"a\nb\";1\nc;1,5\nd;x\n"),
              AllOf(HasSubstr("'t.csv', line 4, column 2 ('n'): '1,5' is not a number"),
                    HasSubstr("--decimal-comma")));
  EXPECT_THAT(error("--csv --by cost", "item,price\n"),
              HasSubstr("the columns are 'item', 'price'"));
  EXPECT_THAT(error("--csv --by 3", "item,price\n"), HasSubstr("there is no column '3'"));
  EXPECT_THAT(error("--csv --by a", "a,a\n"), HasSubstr("columns 1 and 2 are both called 'a'"));
  EXPECT_THAT(error("--csv --by a", "a,b\n1,2\n3,\"open\n5,6\n"),
              HasSubstr("line 3: the quote at '\"open'"));
  EXPECT_THAT(error("--csv --by a", "a,b\n1,\"open\n2,\"next\"\n"),
              HasSubstr("line 2: the quote at '\"open'"));
  EXPECT_THAT(error("--csv --by a", std::string("\xff\xfe"
                                                "a\0\n\0",
                                                6)),
              HasSubstr("UTF-16"));
  for (const char* title : {"Sales", "Sales;", "Sales, 2024"}) {
    const std::string input = title + std::string("\n\nitem;price\nb;2\na;1\n");
    EXPECT_THAT(error("--csv --by price", input), HasSubstr("--header=3")) << title;
    EXPECT_THAT(sort("--csv --header=3 --by price", input), testing::EndsWith("price\na;1\nb;2\n"));
  }
  for (const char* input : {"Sales\nitem,price\nb,2\n", "Sales, 2024\nitem;price\nb;2\n",
                            "Sales, 2024\na,b,c\n1,2,3\n"}) {
    EXPECT_THAT(error("--csv --by 1", input), HasSubstr("--header=2"));
  }
  EXPECT_EQ(sort("--csv --by 2", ",value\n0,b\n1,a\n"), ",value\n1,a\n0,b\n");
}

TEST_F(Tables, DecimalCommasAreNotTakenForSeparatorsOrThousands) {
  EXPECT_EQ(sort("--csv --header=0 --by 2:number --decimal-comma", "a;1,9\nb;2,1\nc;0,5\n"),
            "c;0,5\na;1,9\nb;2,1\n");
  const std::string input = "n;v\na;1,250\nb;2\n";
  EXPECT_THAT(error("--csv --by v:number", input), HasSubstr("'1,250' is ambiguous"));
  EXPECT_EQ(sort("--csv --by v:number --decimal-comma", input), input);
  EXPECT_EQ(sort("--csv --by v:number --decimal-point", input), "n;v\nb;2\na;1,250\n");
  EXPECT_EQ(sort("--csv --by v:number", "n;v\na;1,250.5\nb;2\n"), "n;v\nb;2\na;1,250.5\n");
}

TEST_F(Tables, RowsThatWouldBeMisreadDoNotPassInSilence) {
  EXPECT_THAT(scratch_.run("spillway sort --csv --by price", "name,price\na,1,200\nb,3,,\n").err,
              HasSubstr("warning: the row 'a,1,200' has more cells than the header's 2"));
  EXPECT_EQ(scratch_.run("spillway sort --csv --by price", "name,price\n\"a,b\",1\nb,3,,\r\n").err,
            "");
  EXPECT_THAT(error("--by 2 -u", "b,1\na,3\n"), HasSubstr("add --csv"));
  EXPECT_THAT(error("--by amount", "name,amount\n"), HasSubstr("add --csv"));
  EXPECT_THAT(error("--by name", "name\tnote\nz\t\"one\ntwo\"\n"),
              HasSubstr("line 2: the cell '\"one'"));
  EXPECT_THAT(error("--header",
                    "\xff\xfe"
                    "a"),
              HasSubstr("UTF-16"));
}

TEST_F(Tables, LaterFilesAreCheckedLikeTheFirst) {
  scratch_.write("first", "a,b\u00a0\n2,2\n");
  EXPECT_EQ(sort("--csv --by b first -", "\"a\",\"b\u00a0\"\r\n1,1\r\n"),
            "a,b\u00a0\n1,1\r\n2,2\n");
  EXPECT_THAT(error("--csv --header=0 --by 1 first", "x,1\ry,2\r"), HasSubstr("end in CR"));
  EXPECT_THAT(error("--csv --by 1 first",
                    "\xff\xfe"
                    "a"),
              HasSubstr("UTF-16"));
}

TEST_F(Tables, ACheckNamesTheLineNotTheRecord) {
  EXPECT_THAT(scratch_.run("spillway sort -c --csv --by b", "a,b\n\"x\ny\",1\nc,0\n").err,
              HasSubstr("-:4: disorder"));
}

TEST_F(Tables, ATableLargerThanTheBufferMatchesPythonsCsvModule) {
  scratch_.write("check.py", R"(
import csv, decimal
rows = list(csv.reader(open("in.csv", newline="")))
date, amount = rows[0].index("date"), rows[0].index("amount")
key = lambda row: (row[date] == "", row[date], row[amount] == "", -decimal.Decimal(row[amount] or 0))
assert list(csv.reader(open("out.csv", newline=""))) == rows[:1] + sorted(rows[1:], key=key)
)");
  const Outcome outcome = scratch_.run(R"(set -e; by='--csv --by date:date --by amount:number:desc'
    spillway gen --kind csv --bytes 4MB -o in.csv
    spillway sort -D io.sort.mb=1 --parallel=3 $by -o out.csv in.csv; python3 check.py
    spillway validate $by --against in.csv out.csv >/dev/null
    wc -l <in.csv; (cat in.csv; echo ,,,soon,soon,soon; tail -n +2 in.csv; echo ,,,x,x,x) |
      spillway sort -D io.sort.mb=1 --parallel=3 $by 2>&1 >/dev/null | cat >&2 || true)");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("standard input, line " +
                                     std::to_string(std::stoi(outcome.out) + 1) + ", "));
}

}  // namespace
}  // namespace spillway::test
