// Which rows of a table stay on top, and which of them has the names.

#include "tests/tools/table_fixture.h"

namespace spillway::test {
namespace {

TEST_F(Tables, TitlesCommentsAndUnitsStayOnTop) {
  for (const char* above :
       {"", "Price\n", "Sales\n\n", "Sales;\n", "Sales, 2024\n", "Sales;March\n\n", "# a;b\n",
        "# a\n#\n## b\n", "sep=;\nSales\n", "\n;\n"}) {
    for (const char* below : {"", "# checked\n", "----;-----\n"}) {
      for (const char* key : {"price:number", "2:number", "item", "1"}) {
        SCOPED_TRACE(std::string(above) + below);
        expect_sorted(std::string("--csv --by ") + key, std::string(above) + "item;price\n" + below,
                      {"a;3", "k;12", "z;100"});
      }
    }
    expect_sorted("--csv --by price:number", std::string(above) + "item;price\n-;EUR\n",
                  {"a;3", "k;12", "z;100"});
  }
  expect_sorted("--csv --by date:date", "Report\nDate;2024-03-01\nBy;me\n\nitem;date\n",
                {"b;2023-01-01", "a;2024-01-01"});
  for (const char* top : {"Sales, March\nitem,qty\n", "#rig 4,run 2\nitem,qty\n"}) {
    expect_sorted("--csv --by 1", top, {"bolt,3", "nut,12"});
  }

  expect_sorted("--csv --by 3:number", "Who,,What\nid,name,price\n", {"2,b,3", "1,a,12"});
  expect_sorted("--csv --by 2:number", "GDP\ncountry,2020,2021\n", {"b,3,4", "a,3000,1"});
  expect_sorted("--csv --by 2:number", "# x,y\n", {"2,3", "1,12"});
  expect_sorted("--csv --by city", "Staff\nname,city\n", {"z,Bern", "a,Oslo"});
  expect_sorted("--by pos:number --by chrom", many("##contig=<ID=1,length=2>\n") + "#CHROM\tPOS\n",
                {"b\t3", "a\t12"});
  expect_sorted("--by y:number", "# x y\n", {"2 3", "1 12"});
  expect_sorted("--by 2:number", "# made by hand\n#chrom\tstart\n", {"b\t3", "a\t12"});
  expect_sorted("--csv --header=2 --by depth:number", "site,depth\nname,m\n", {"b,3", "a,12"});
}

TEST_F(Tables, OnlyTheUserKnowsUnitsFromDataWhoseKeyCanBeRead) {
  for (const std::string row : {"z,m,mg/L", "z,(m),", "z,%,", "z,absent,sick", "z,DNF,DQ"}) {
    EXPECT_THAT(error("--csv --by k", "k,a,b\n" + row + "\na,1,2\nb,3,4\n"),
                HasSubstr("add --header=1 if it is data, or --header=2"));
    expect_sorted("--csv --by k --header=1", "k,a,b\n", {"a,1,2", "b,3,4", row});
    expect_sorted("--csv --by k --header=2", "k,a,b\n" + row + "\n", {"a,1,2", "b,3,4"});
  }
}

TEST_F(Tables, RowsOfDataAreNotTakenForTheHeader) {
  expect_sorted("--csv --by 1", "colour,n\n", {"#00f,1", "#f00,2"});
  expect_sorted("--csv --by chr", "chr,start\n", {"1,4", "2,5", "X,7"});
  expect_sorted("--csv --by d:date", "d,e\n",
                {"1/1/2024,1/1/2024", "1/1/2025,1/1/2025", "Mar 3 2026,Apr 4 2026"});
  expect_sorted("--by 1", "", {"#a", "#b"});
  expect_sorted("--csv --by 1", "k,n,,\n", {"a,1,x,y", "b,2,x,y"});
  expect_sorted("--csv --by 1", "name\n", {"Doe, J", "Poe, E", "Roe"});
  expect_sorted("--csv --header=0 --by 1", "", {"!,1", "# b,c"});
  EXPECT_THAT(error("--csv --by n:number", "k,n\nc,unknown\nd,1\n"), HasSubstr("or --header=2"));
  EXPECT_THAT(error("--csv --by Oslo", "id,city\n1,Oslo\n2,Rome\n"), HasSubstr("--header=2"));
}

TEST_F(Tables, TwoReadingsOfAHeaderAreBothNamed) {
  const std::string titled = "Staff\nname,city\nz,Bern\na,Oslo\n";
  EXPECT_THAT(error("--csv --by 2", titled),
              AllOf(HasSubstr("--header=2"), HasSubstr("--header=1")));
  EXPECT_THAT(error("--csv --header --by city", titled), HasSubstr("--header=2"));
  EXPECT_EQ(sort("--csv --header=1 --by 2", titled), "Staff\nz,Bern\na,Oslo\nname,city\n");
  const std::string dated = "Sales,2024-03-15\nname,qty\n";
  EXPECT_THAT(error("--csv --by 1", dated + "b,5\na,3\n"),
              AllOf(HasSubstr("--header=2"), HasSubstr("--header=1")));
  expect_sorted("--csv --by name", dated, {"a,3", "b,5"});
  EXPECT_THAT(error("--by sd:number", "mean sd\nr1 1 9\nr2 2 3\n"),
              AllOf(HasSubstr("--by 3"), HasSubstr("--by 2")));
}

TEST_F(Tables, AHeaderMayBeNarrowerThanTheRows) {
  expect_sorted("--header --by 2:number", "track name=x\n", {"c\t3\t9", "c\t20\t30"});
  expect_sorted("--csv --by 3:number", "points\n", {"c,20,9", "c,3,30"});
  expect_sorted("--csv --by v:number", "id,v\n", {"b,3,x", "a,12,y"});
  expect_sorted("--csv --by id", "id,v\n", {"a,3,x,y", "b,12,x,y"});
  expect_sorted("--csv --by id", "id,v\n", {"a,3,", "b,12,"});
  expect_sorted("--csv --by mean:number", "\"mean\" \"sd\"\n", {"\"r 2\" 3 9", "\"r 1\" 12 1"});
}

TEST_F(Tables, AHeaderMayBeVeryWideOrVeryFarDown) {
  std::string names;
  for (int column = 0; column < 20'000; ++column)
    names += "sample_number_" + std::to_string(column) + ",";
  const std::string cells(20'000, ',');
  expect_sorted("--csv --by last:number", names + "last\n", {cells + "3", cells + "12"});
  expect_sorted("--csv --by n:number -S 32M", many("\n") + "k,n\n", {"b,3", "a,12"});
}

TEST_F(Tables, ARepeatedHeaderStopsTheSort) {
  for (const char* options : {"--csv", "--csv --by v", "--csv -k2,2", "--csv -m --by v"}) {
    for (const char* again : {"id,v\n", "\xef\xbb\xbf\"id\",\"v\"\r\n"}) {
      EXPECT_THAT(error(options, "id,v\n" + many("id,1\n") + again),
                  HasSubstr("repeats the header"));
    }
  }
  expect_sorted("--csv --header --by word", "word\n", {"a", "word", "z"});
}

}  // namespace
}  // namespace spillway::test
