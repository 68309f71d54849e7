#include "tools/sort/gnu_values.h"

#include <system_error>

#include "libsort/base/machine.h"
#include "libsort/base/quantities.h"
#include "libsort/base/text.h"
#include "libsort/io/io.h"
#include "libsort/records/record_reader.h"
#include "tools/cli/text.h"

namespace spillway::cli {
namespace {

enum class Flaw { not_a_number, suffix, too_large };

GnuMistake bad_number(const Argument& argument, Flaw flaw, std::string_view remedy,
                      std::string_view gnu_detail = "") {
  const std::string option = argument.is_letter ? std::string{'-', argument.option->letter}
                                                : concat({"--", argument.option->name});
  const std::string& value = *argument.value;
  const std::string subject =
      option + " argument " + (gnu_detail.empty() ? "'" + value + "'" : gnu_quote(value));
  return {concat({"invalid ", option, " ", in_quotes(value), "; it takes ", remedy}),
          concat({flaw == Flaw::not_a_number ? "invalid "
                  : flaw == Flaw::suffix     ? "invalid suffix in "
                                             : "",
                  subject, flaw == Flaw::too_large ? " too large" : "", gnu_detail})};
}

std::uint64_t parse_whole_number(const Argument& argument, std::string_view remedy) {
  std::string_view text = *argument.value;
  const std::optional<std::uint64_t> number = take_count(text);
  if (number && text.empty()) return *number;
  throw bad_number(argument, number ? Flaw::suffix : Flaw::not_a_number, remedy);
}

std::string read_list(const std::string& path) try {
  return read_small_file(path, SIZE_MAX);
} catch (const Error& error) {
  const int number = error.error_number();
  throw GnuMistake(error.what(), number == EISDIR || number == EIO || path == "-"
                                     ? "cannot read file names from " + gnu_quote_file(path)
                                     : "open failed: " + gnu_file(path) + ": " +
                                           std::generic_category().message(number));
}

}  // namespace

std::size_t choose_word(const Argument& argument) {
  const std::vector<std::string_view> words = split(argument.option->choices, " ");
  const std::string& value = *argument.value;
  const auto matches = [&](std::string_view word) { return word.starts_with(value); };
  const auto count = std::count_if(words.begin(), words.end(), matches);
  if (count == 1) return std::find_if(words.begin(), words.end(), matches) - words.begin();

  const std::string option = concat({"--", argument.option->name});
  std::string gnu = concat({count == 0 ? "invalid" : "ambiguous", " argument ", gnu_quote(value),
                            " for ", gnu_quote(option), "\nValid arguments are:"});
  for (const std::string_view word : words)
    gnu += (word == "silent" ? ", " : "\n  - ") + gnu_quote(word);
  throw BadWord(concat({"invalid argument ", in_quotes(value), " for ", option, "; it takes ",
                        join(words, ", ")}),
                gnu + kGnuHelpHint);
}

void set_once(std::optional<std::string>& value, const Argument& argument,
              std::string_view plural) {
  if (value && value != argument.value) {
    throw GnuMistake(
        concat({"--", argument.option->name, " is given twice, with different values"}),
        concat({"multiple ", plural, " specified"}));
  }
  value = argument.value;
}

std::uint64_t parse_memory(const Argument& argument, bool as_gnu_sort) {
  // The sizes with a unit that both rules accept, such as 2G and 100b, mean the same to both.
  if (const auto bytes = size_with_unit(*argument.value); bytes && !as_gnu_sort) return *bytes;
  constexpr std::string_view kUnits = "kKmMgGtT-P-E-Z-Y-R-Q";
  std::string_view suffix = *argument.value;
  const std::optional<std::uint64_t> number = take_count(suffix);
  const std::size_t letter =
      suffix.empty() || suffix[0] == '-' ? kUnits.npos : kUnits.find(suffix[0]);
  const auto mistake = [&](Flaw flaw) {
    return bad_number(argument, flaw,
                      "a size below 16E, such as 500M, 1.5G or 2GB, or a whole number of KiB or %");
  };
  if (!number && letter == kUnits.npos) throw mistake(Flaw::not_a_number);
  if (suffix.size() > 1) throw mistake(Flaw::suffix);

  long double unit = suffix == "b" ? 1 : kKiB;
  if (letter != kUnits.npos) {
    for (std::size_t rank = 0; rank < letter / 2; ++rank) unit *= kKiB;
  } else if (suffix == "%") {
    unit = static_cast<long double>(Machine().total_memory_bytes()) / 100;
  } else if (!suffix.empty() && suffix != "b") {
    throw mistake(Flaw::suffix);
  }
  const long double bytes = unit * static_cast<long double>(number.value_or(1));
  if (number == UINT64_MAX || bytes >= 0x1p64L) throw mistake(Flaw::too_large);
  return static_cast<std::uint64_t>(bytes);
}

std::uint64_t parse_parallel(const Argument& argument) {
  const std::uint64_t threads = parse_whole_number(argument, "a number from 1");
  if (threads > 0) return threads;
  throw GnuMistake("invalid --parallel '0'; it takes a number from 1",
                   "number in parallel must be nonzero");
}

std::uint64_t parse_batch_size(const Argument& argument) {
  const std::uint64_t most = open_file_limit() - 3;
  const std::string remedy = "a number from 2 to " + std::to_string(most);
  const std::uint64_t inputs = parse_whole_number(argument, remedy);
  if (inputs < 2) {
    throw bad_number(argument, Flaw::not_a_number, remedy,
                     "\nsort: minimum --batch-size argument is " + gnu_quote("2"));
  }
  if (inputs > most) {
    throw bad_number(
        argument, Flaw::too_large, remedy,
        "\nsort: maximum --batch-size argument with current rlimit is " + std::to_string(most));
  }
  return inputs;
}

std::vector<std::string> read_file_names(const std::string& path) {
  const std::string source = input_name(path);
  std::string list = read_list(path);
  if (list.empty())
    throw GnuMistake("no file names in " + source, "no input from " + gnu_quote_file(path));
  if (list.ends_with('\0')) list.pop_back();
  std::vector<std::string> names;
  names.reserve(std::count(list.begin(), list.end(), '\0') + 1);
  for (const std::string_view name : spillway::split(list, '\0')) {
    if (name.empty() || name == "-") {
      const std::string number = std::to_string(names.size() + 1);
      throw GnuMistake(
          concat({source, ", name ", number, ": a name in the list cannot be ", in_quotes(name)}),
          name.empty()
              ? concat({gnu_file(path), ":", number, ": invalid zero-length file name"})
              : "when reading file names from standard input, no file name of '-' allowed");
    }
    names.emplace_back(name);
  }
  return names;
}

}  // namespace spillway::cli
