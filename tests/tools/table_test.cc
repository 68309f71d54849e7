// --csv and --by, on files as people and spreadsheets save them.

#include "tests/tools/table_fixture.h"

namespace spillway::test {
namespace {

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
  EXPECT_THAT(error("--csv --by n:number", "k;n\n\"a\nb\";1\nc;1,5\nd;2.5\n"),
              AllOf(HasSubstr("'t.csv', line 5, column 2 ('n'): '2.5' is not a number"),
                    HasSubstr("--decimal-point")));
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
  EXPECT_THAT(error("--csv --by price", "name,price\na,1,200\nb,3\n"),
              AllOf(HasSubstr("line 2, the row 'a,1,200' has more cells"), HasSubstr("--ragged")));
  EXPECT_EQ(scratch_.run("spillway sort --csv --by price", "name,price\n\"a,b\",1\nb,3,,\r\n").err,
            "");
  EXPECT_THAT(error("--by 2 -u", "b,1\na,3\n"), HasSubstr("add --csv"));
  EXPECT_THAT(error("--by amount", "name,amount\n"), HasSubstr("add --csv"));
  EXPECT_THAT(error("--by name", "name\tnote\nz\t\"one\ntwo\"\n"),
              HasSubstr("line 2, the cell '\"one'"));
  EXPECT_THAT(error("--header",
                    "\xff\xfe"
                    "a"),
              HasSubstr("UTF-16"));
}

TEST_F(Tables, NoReadingIsDroppedForAReasonThatTheFileDoesNotGive) {
  EXPECT_THAT(error("--csv --by d:date", "d\n15/03/30\n20/01/25\n"), HasSubstr("--date-format"));
  expect_sorted("--csv --by d:date", "d\n", {"31/01/24", "15/03/24"});
  EXPECT_THAT(error("--csv --by p:number", "p\tq\n12.500\t1,5\n950\t2\n"),
              HasSubstr("--decimal-comma"));
  expect_sorted("--csv --by p:number", "a;p\n", {"v;3,50-", "w;5,-", "x;5,20 kr", "y;EUR 12,-"});
  expect_sorted("--csv --by p:number", "a;p\n", {"x;Fr. 5.--", "y;CHF 12.-"});
  scratch_.write("latin", "n\nM\xf6ller\nM\xe4ller\n");
  EXPECT_THAT(scratch_.run("LC_ALL=C.UTF-8 spillway sort -u --csv -k1.1,1.4 latin").err,
              HasSubstr("is not UTF-8"));
}

TEST_F(Tables, ABadlyEscapedQuoteTearsNoRecord) {
  expect_sorted("--csv --by note", "k,note\n",
                {"1,\"a \\\"b\\\", c\"", "2,\"a \\\\\"", "3,\"size 5\\\"\nboxed\"", "4,z"});
  expect_sorted("--csv --by note", "k,note\n", {"1,\"C:\\dir\\\"", "2,\"D:\\\""});
  expect_sorted("--csv --by 1", "k,note\n", {"1,12\"", "2,say \"hi\" twice", "3,\"12\" pipe\""});
  for (const char* torn : {"m,\"said \"no\"\nthen left\"\n", "m,\"size 5\\\"\nboxed, red\"\n",
                           "\"5\"\ntall\",m\n", "m,\"said \"no\"\nand, so\nleft\"\n"}) {
    EXPECT_THAT(error("--csv --by 1", "k,note\n" + many("a,b\n") + torn),
                HasSubstr("seems to end a quoted cell"))
        << torn;
  }
  EXPECT_THAT(error("--by 1", many("a\tb\n") + "z\t\"one\ntwo\"\n"), HasSubstr("add --csv"));
}

TEST_F(Tables, AWideRowIsFoundWhereverItsQuotesLie) {
  for (std::size_t size = 58; size < 66; ++size) {
    const std::string start(size, 'x');
    expect_sorted("--csv --by c", "a,b,c\n",
                  {start + ",\"1,\"\"2,\",a", "\"" + start + ",,,,,,\",,b"});
    for (const char* rest : {",\"1,2\",3,4\n", ",5\",6\",7\n"}) {
      EXPECT_THAT(error("--csv --by c", "a,b,c\n1,2,3\n" + start + rest), HasSubstr("more cells"));
    }
  }
}

TEST_F(Tables, OddLineEndsAreKeptOrRefused) {
  EXPECT_THAT(error("--csv --by k", "k,n\rc,3\r\na,1\r\n"), HasSubstr("carriage return"));
  EXPECT_THAT(error("--csv --by k", "k,n\n" + many("a,1\n") + "c,3\rb,2\n"),
              HasSubstr("carriage return"));
  expect_sorted("--csv --by n:number", "k,n\r\r\n", {"b,3\r\r", "a,12\r\r"});
  for (const char* end : {"\r\n\x1a", "\x1a"}) {
    EXPECT_EQ(sort("--csv --by k", std::string("k\r\nb\r\na") + end), "k\r\na\r\nb\r\n\x1a");
  }
  EXPECT_EQ(sort("--csv -m", "k\na\n\x1a"), "k\na\n\x1a");
}

TEST_F(Tables, WithoutKeysRowsAreOrderedByTheirCells) {
  const std::vector<std::string> rows = {"a,b,c,d,1", "a,b,c,\"d\",2", "a,b,c,d,",
                                         "a b,a",     "\"b,\",a",      ",a"};
  expect_sorted("--csv", "1st,2nd,3rd,4th,5th\n", rows);
  expect_sorted("--csv -r", "k,n\n", {"\"b\",1", "a,2", "a,1", ",1"});
  expect_sorted("--csv -n", "k,n\n", {"9,\"2\"", "9,10", "\"10\",1"});
  EXPECT_EQ(sort("--csv -u", "k,n\n1,a\r\n\"1\",\"a\"\n1,b\n"), "k,n\n1,a\r\n1,b\n");
  expect_sorted("--csv --by n", "k, n\n", {"3, a", "2, \"b, c\"", "1, d"});
}

TEST_F(Tables, MissingValuesGoWhereEmptyCellsGoUnlessTheColumnIsText) {
  const std::string missing =
      "c,NA\nd,\ne,NULL\nf,nan\ng,\\N\nh,.\ni,n/a\nj,#DIV/0!\nk,#N/A\nl,-\n";
  for (const std::string type : {"number", "date", "size", "version"}) {
    const std::string input = "k,v\n" + missing + "a,2024\nb,2023\n";
    EXPECT_EQ(sort("--csv --by v:" + type, input), "k,v\nb,2023\na,2024\n" + missing);
    EXPECT_EQ(sort("--csv -r --by v:" + type, input), "k,v\na,2024\nb,2023\n" + missing);
  }
  expect_sorted("--csv --by v", "k,v\n", {"1,MX", "2,NA", "3,NO"});
}

TEST_F(Tables, AColumnIsSpelledAsItsFirstRowsAre) {
  expect_sorted("--csv --by v:number", "k;v\n", {"a;-3,5", "b;950", "c;1.250"});
  expect_sorted("--csv --by v:number", "k,v\n", {"a,\"3,5\"", "b,950", "c,1.250"});
  expect_sorted("--csv --by v:number", "k,v\n", {"a,12.50", "b,950", "c,\"1,250\""});
  expect_sorted("--csv --by v:number", "v\n", {"2,25", "2,5", "10,5"});
  expect_sorted("--csv --header=0 --by 1:number --decimal-comma", "", {"2,25", "2,5", "10,5"});
  expect_sorted("--csv --by d:date", "d\n", {"12/05/2022", "02/11/2023", "03/15/2024"});
  EXPECT_THAT(error("--csv --by v:number", "k;v\na;12.500\nb;950\n"), HasSubstr("is ambiguous"));
  EXPECT_THAT(error("--csv --by d:date", "d\n" + many("15/03/2024\n") + "03/15/2024\n"),
              HasSubstr("with the day first"));
}

TEST_F(Tables, TheLocaleLosesNoRow) {
  SPILLWAY_NEEDS(scratch_.run("locale -a | grep -qx de_DE.utf8").status == 0, "de_DE.UTF-8");
  const auto in_german = [&](const std::string& options, std::string_view input) {
    return scratch_.run("LC_ALL=de_DE.UTF-8 spillway sort --csv " + options, input);
  };
  for (const char* keys : {"-u", "-u --by name", "-u -k1,1"}) {
    const Outcome outcome = in_german(keys, "name\nM\xf6ller\nM\xe4ller\n");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("the byte 0xf6 after 'M' is not UTF-8"));
  }
  EXPECT_EQ(in_german("-u --by k", "k\n\u0379\n\u0378\n").out, "k\n\u0378\n\u0379\n");
  EXPECT_EQ(in_german("--by d:date", "d\n1. Mai 2024\n2. März 2024\n").out,
            "d\n2. März 2024\n1. Mai 2024\n");
  EXPECT_EQ(in_german("--by t:date --date-format '%I:%M %p'", "t\n01:10 PM\n09:30 AM\n").out,
            "t\n09:30 AM\n01:10 PM\n");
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
