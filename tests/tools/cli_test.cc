#include <gmock/gmock.h>

#include <cstdlib>

#include "libsort/base/quantities.h"
#include "tests/support/shell.h"
#include "tools/cli/arguments.h"
#include "tools/cli/text.h"

namespace spillway::cli {
namespace {

using test::Scratch;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr Option gnu(char letter, std::string_view name, std::string_view value = "") {
  return {.letter = letter, .name = name, .value = value, .abbreviates = true};
}

// Every option of GNU sort that starts with b, c, h, k, o or r, and some that compete with them.
constexpr Option kOptions[] = {
    gnu(0, "batch-size", "N"),
    gnu('S', "buffer-size", "SIZE"),
    {.letter = 'c', .name = "check", .value = "M", .value_is_optional = true, .abbreviates = true},
    gnu(0, "compress-program", "PROG"),
    gnu('h', "human-numeric-sort"),
    gnu('k', "key", "KEY"),
    gnu('o', "output", "FILE"),
    gnu('R', "random-sort"),
    gnu(0, "random-source", "FILE"),
    gnu('r', "reverse"),
    {.letter = 'y', .value = "N", .declines_non_digits = true},
    {.name = "by", .value = "COLUMN"},
    {.name = "count"},
    {.name = "header", .value = "N", .value_is_optional = true},
    {.name = "key-size", .value = "N"},
    {.name = "record-size", .value = "N"},
};

// Options as name=value, operands in brackets, and sure files in double brackets.
std::string parsed(std::string_view command_line) {
  std::vector<std::string> words;
  for (const std::string_view word : split(command_line, " ")) words.emplace_back(word);
  std::vector<char*> argv(words.size());
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  std::string text;
  try {
    const Command command{.groups = {{"", kOptions}}};
    for (const auto& [option, value, is_file, is_letter] :
         parse_arguments(command, {.words = argv})) {
      if (!text.empty()) text += ' ';
      if (option == nullptr) {
        text += concat({is_file ? "[[" : "[", *value, is_file ? "]]" : "]"});
      } else {
        text += concat({option->name.empty() ? "y" : option->name, value ? "=" + *value : ""});
      }
    }
  } catch (const UsageError& error) {
    return concat({"error: ", error.what()});
  } catch (const HelpRequested&) {
    return "help";
  }
  return text;
}

TEST(Arguments, ComeBackInOrder) {
  EXPECT_EQ(parsed("-rck2 a -o b --key 3 - --ch=q"),
            "reverse check key=2 [a] output=b key=3 [-] check=q");
  EXPECT_EQ(parsed("--header 2 --header=3 -rh --by x"),
            "header [2] header=3 reverse human-numeric-sort by=x");
  EXPECT_EQ(parsed("-o --count -- -r -- +1"), "output=--count [[-r]] [[--]] [[+1]]");
}

TEST(Arguments, ObsoleteKeysAreOperands) {
  EXPECT_EQ(parsed("+1 -2n +0r -r"), "[+1] [-2n] [+0r] reverse");
  EXPECT_EQ(parsed("a -2"), "error: invalid option -- '2'");
}

TEST(Arguments, DashYTakesAnotherWordOnlyIfItIsANumber) {
  EXPECT_EQ(parsed("-y 10 -yx -y file -y -r"), "y=10 y=x y [file] y reverse");
}

TEST(Arguments, PosixlyCorrectEndsOptionsAtTheFirstFile) {
  setenv("POSIXLY_CORRECT", "1", 1);
  EXPECT_EQ(parsed("+1 -2 -r a -r -o b -oc -- -o"),
            "[+1] [-2] reverse [a] [[-r]] output=b output=c [[--]] [[-o]]");
  unsetenv("POSIXLY_CORRECT");
}

TEST(Arguments, MistakesAreNamed) {
  EXPECT_EQ(parsed("-rk"), "error: option requires an argument -- 'k'");
  EXPECT_EQ(parsed("--by"), "error: option '--by' requires an argument");
  EXPECT_EQ(parsed("--count=1"), "error: option '--count' doesn't allow an argument");
  EXPECT_EQ(parsed("--cou"), "error: unrecognized option '--cou'; did you mean '--count'?");
}

TEST(Arguments, EveryPrefixMeansWhatItMeansToGnuSort) {
  const Scratch scratch;
  for (const Option& option : kOptions) {
    const std::size_t longest = option.name.size() + (option.abbreviates ? 1 : 0);
    for (std::size_t size = 1; size < longest; ++size) {
      const std::string prefix = concat({"--", option.name.substr(0, size)});
      const std::string complaint = scratch.run("sort " + prefix).err;
      if (complaint.empty()) {
        EXPECT_THAT(parsed(prefix), testing::Not(StartsWith("error"))) << prefix;
      } else {
        const std::string cause = complaint.substr(6, complaint.find_first_of(";\n") - 6);
        EXPECT_THAT(parsed(prefix), StartsWith("error: " + cause));
      }
    }
  }
}

TEST(Values, SizesAreExact) {
  EXPECT_EQ(parse_size("-S", "512M"), 512U << 20);
  EXPECT_EQ(parse_size("-S", "1.5g"), 3U << 29);
  EXPECT_EQ(parse_size("-S", "100MiB"), 100U << 20);
  EXPECT_EQ(parse_size("-S", "100 MiB"), 100U << 20);
  EXPECT_EQ(parse_size("-S", "4.35MB"), 4'350'000U);
  EXPECT_EQ(parse_size("-S", "18446744073709551615"), UINT64_MAX);
}

TEST(Values, NonsenseAndOverflowAreRefused) {
  for (const char* text :
       {"", ".", "M", "-1", "1X", "1 1M", "1Mi", "16E", "18446744073709551616"}) {
    EXPECT_THROW(parse_size("-S", text), UsageError) << text;
    EXPECT_THROW(parse_count("-n", text), UsageError) << text;
  }
}

TEST(Values, BytesAreRoundedForPeople) {
  EXPECT_EQ(format_bytes(1023), "1023 B");
  EXPECT_EQ(format_bytes(1536), "1.5 KiB");
  EXPECT_EQ(format_bytes((1 << 20) - 1), "1.0 MiB");
  EXPECT_EQ(format_bytes(UINT64_MAX), "16 EiB");
}

TEST(Program, UsageErrorsPointToHelp) {
  const auto outcome = Scratch().run("spillway gne");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.err,
            "spillway: unknown command 'gne'; did you mean 'gen'?\n"
            "Try 'spillway --help' for more information.\n");
  EXPECT_THAT(Scratch().run("spillway gen -x").err, StartsWith("spillway gen: invalid option"));
}

TEST(Program, ReportsAsSortUnderThatName) {
  EXPECT_THAT(Scratch().run("ln -s $(which spillway) sort; ./sort --bogus").err,
              EndsWith("Try 'sort --help' for more information.\n"));
}

TEST(Program, EveryCommandHasHelpThatFitsATerminal) {
  const auto outcome = Scratch().run(R"(set -e; spillway --help
      for name in $(spillway docs commands); do
        cmp <(spillway help $name) <(spillway $name --hel) >&2
        spillway $name --help
      done)");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("-o, --output=FILE"));
  for (const std::string_view line : split(outcome.out, "\n")) EXPECT_LE(line.size(), 80U) << line;
}

TEST(Program, SortsHelpLeadsWithOneScreen) {
  EXPECT_THAT(
      Scratch().run("spillway sort --help >help; head -n 24 help").out,
      AllOf(HasSubstr("--by"), HasSubstr("spillway join"), HasSubstr("all options follow")));
}

TEST(Program, ASizeMeansTheSameEverywhere) {
  const Scratch scratch;
  const auto budget = [&](const std::string& options) {
    return scratch
        .run("spillway sort --stats stats " + options +
             R"( /dev/null && grep -o '"memory_bytes": *[0-9]*' stats | tr -d ' ')")
        .out;
  };
  for (const auto& [size, bytes] : {std::pair{"100MB", "100000000"},
                                    {"0.125g", "134217728"},
                                    {"100MiB", "104857600"},
                                    {"100M", "104857600"},
                                    {"102400", "104857600"},
                                    {"100000000b", "100000000"}}) {
    EXPECT_THAT(budget(concat({"-S ", size})), HasSubstr(concat({":", bytes, "\n"}))) << size;
  }
  for (const char* const size : {"1.5", "1.5%", "1GX", "16EiB"})
    EXPECT_THAT(scratch.run(concat({"spillway sort -S ", size})).err, HasSubstr("1.5G or 2GB"));
  EXPECT_EQ(scratch.run("ln -s $(which spillway) sort; ./sort -S 1GB /dev/null").err,
            "sort: invalid suffix in -S argument '1GB'\n");

  const auto job = scratch.run(R"(set -e; seq 100000 >in
      spillway sort -D io.sort.mb=1.5MB -D spillway.spill.block.kb=10KB in | cmp - <(sort in)
      spillway job -q --input in --output out --mapper builtin:lines -D io.sort.mb=2MB \
        -D mapreduce.map.memory.mb=0.25G -D mapred.max.split.size=200KB --reducers 0
      ls out | grep -c part)");
  EXPECT_EQ(job.out, "3\n") << job.err;
}

TEST(Program, FailsIfHelpCannotBeWritten) {
  EXPECT_THAT(Scratch().run("spillway gen --vers").out, StartsWith("spillway "));
  EXPECT_EQ(Scratch().run("spillway gen --version >/dev/full").status, 2);
  EXPECT_EQ(Scratch().run("spillway --help >&-").status, 2);
}

constexpr char kFindShare[] = "share=$(dirname \"$(which spillway)\")/../share\n";

TEST(Manuals, GroffRendersEveryPageWithoutWarnings) {
  SPILLWAY_NEEDS(test::has_program("groff"), "groff");
  const auto outcome = Scratch().run(concat(
      {kFindShare,
       R"(for page in "$share"/man/man1/*; do groff -man -ww -Tutf8 -P-cbou "$page"; done)"}));
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(outcome.out, HasSubstr("-o, --output=FILE"));
  EXPECT_THAT(outcome.out, HasSubstr("spillway-gen(1)"));
}

TEST(Manuals, BashCompletesCommandsOptionsAndValues) {
  const auto outcome = Scratch().run(concat({kFindShare, R"sh(
      source "$share"/bash-completion/completions/spillway; touch data
      tab() { COMP_WORDS=(spillway "$@") COMP_CWORD=$#; _spillway; echo "${COMPREPLY[*]}"; }
      tab ge; tab gen --k; tab gen --kind ur; tab gen --kind = te; tab gen -o d; tab gen --seed d)sh"}));
  EXPECT_EQ(outcome.out, "gen\n--kind\nurls\nteragen\ndata\n\n") << outcome.err;
}

TEST(Manuals, ZshCompletesAtARealPrompt) {
  SPILLWAY_NEEDS(test::has_program("zsh"), "zsh");
  const Scratch scratch;
  scratch.write("session", R"sh(zmodload zsh/zpty; zpty shell zsh -f
      zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D; bindkey -e"
      zpty -w shell 'spillway() { echo "$@" >typed; exit }'
      zpty -w shell $'spillway ge\t--ki\tur\t-o sess\t'
      zpty -r shell >/dev/null; cat typed)sh");
  const auto outcome = scratch.run(
      concat({kFindShare, R"(TERM=xterm timeout 60 zsh -f session "$share"/zsh/site-functions)"}));
  EXPECT_EQ(outcome.out, "gen --kind=urls -o session\n") << outcome.err;
}

}  // namespace
}  // namespace spillway::cli
