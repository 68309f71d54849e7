#include "libsort/query/resume/facts.h"

#include <gnu/libc-version.h>
#include <langinfo.h>

#include <ctime>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/locale.h"

namespace spillway {
namespace {

constexpr const char* kOrderFact = "the order";
constexpr const char* kNoKeys = "by whole lines";

std::string on_or_off(bool is_on) { return is_on ? "on" : "off"; }
std::string number_or_unset(std::uint64_t number, std::uint64_t unset) {
  return number == unset ? "not set" : std::to_string(number);
}
std::string quoted_byte(char byte) { return in_quotes({&byte, 1}); }

std::string spell_position(const KeySpec::Position& position, std::size_t first_offset) {
  const std::size_t offset = position.offset;
  const std::string digits = std::to_string(offset + first_offset);
  return std::to_string(position.field + 1) + (offset == 0 ? "" : "." + digits) +
         (position.skips_blanks ? "b" : "");
}

std::string spell_ordering(const RecordOptions& records) {
  std::string text;
  const std::string letters = records.ordering.global_letters.text();
  if (!letters.empty()) text += " -" + letters;
  for (const KeySpec& key : records.ordering.keys) {
    text.append(" -k") += spell_position(key.start, 1);
    if (key.end.field != KeySpec::kEndOfLine) text.append(",") += spell_position(key.end, 0);
    text += key.letters.text();
  }
  for (std::size_t i = 0; i < records.table.columns.size(); ++i) {
    const ColumnSpec& column = records.table.columns[i];
    text += (i < records.table.group_columns ? " --per " : " --by ") + column.spelling();
    if (records.json != nullptr && !column.has_type) text += " of any type";
  }
  return text.empty() ? kNoKeys : text.substr(1);
}

// Raise it when the same options come to give other records or another order. Plain lines have
// none: their order is GNU sort's.
std::string rules_version(const RecordOptions& records) {
  const LineOrdering& ordering = records.ordering;
  if (records.stores_keys() || records.result.join || records.shuffles_at_once()) return "4";
  return ordering.tells_texts_apart && ordering.locale->has_collation_rules() ? "3" : "";
}

// Each is a fact only where it is used, so that other sorts have the facts that they always had.
void add_optional_facts(const RecordOptions& records, std::vector<Fact>& facts) {
  const ResultOptions& result = records.result;
  for (const AggregateSpec& sum : result.aggregates) {
    if (sum.function == Aggregate::sum) facts.push_back({"--sum", sum.spelling()});
  }
  if (records.converts_to)
    facts.push_back({"the conversion to",
                     std::string(kTableFormatNames[static_cast<int>(*records.converts_to)])});
  for (std::size_t key = 0; key < records.table.right_names.size(); ++key) {
    const std::string& name = records.table.right_names[key];
    if (name != records.table.columns[key].column)
      facts.push_back({"--on of the second input", shell_word(name)});
  }
  if (result.order == ResultOrder::input) facts.push_back({"--keep-order", "on"});
  if (result.order == ResultOrder::count) facts.push_back({"--by-count", "on"});
  if (result.order == ResultOrder::random) facts.push_back({"--seed", std::to_string(result.seed)});
  if (result.join)
    facts.push_back({"the join", std::string(kJoinTypeNames[static_cast<int>(*result.join)])});
}

std::string spell_salt(const RandomSalt& salt) {
  return std::to_string(load<std::uint64_t>(salt.data())) + "-" +
         std::to_string(load<std::uint64_t>(salt.data() + sizeof(std::uint64_t)));
}

std::string spell_time(const timespec& time) {
  std::tm parts{};
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), "%F %T.", gmtime_r(&time.tv_sec, &parts));
  return text.data() + std::to_string(1'000'000'000 + time.tv_nsec).substr(1) + " UTC";
}

void refuse_stream(const InputFile& file) {
  if (file.path != "-" && file.size_bytes) return;
  throw Error(ErrorCode::invalid_argument,
              "--resume cannot read " + input_name(file.path) + " a second time" +
                  (file.path == "-" ? "" : ", as it is a pipe or a stream") +
                  "; give the name of a file that holds it");
}

constexpr std::size_t kFactsPerInput = 5;

// The time of the last change of status is among them, since no program can set that back.
Fact input_fact(const InputFile& file, std::size_t index) {
  const std::string name = input_name(file.path);
  switch (index) {
    case 0:
      return {"an input", shell_word(file.path)};
    case 1:
      return {"the size of " + name, std::to_string(file.size_bytes.value_or(0))};
    case 2:
      return {"the modification time of " + name, spell_time(file.modified)};
    case 3:
      return {"the status change time of " + name, spell_time(file.status_changed)};
    default:
      return {"the codec of " + name, std::string(file.codec ? file.codec->name : "none")};
  }
}

void add_locale_facts(const Locale& locale, std::vector<Fact>& facts) {
  for (const auto& [category, name] : {std::pair{LC_COLLATE, "LC_COLLATE"},
                                       {LC_CTYPE, "LC_CTYPE"},
                                       {LC_NUMERIC, "LC_NUMERIC"},
                                       {LC_TIME, "LC_TIME"}}) {
    facts.push_back({std::string("the locale of ") + name,
                     nl_langinfo_l(_NL_LOCALE_NAME(category), locale.handle())});
  }
  if (locale.has_collation_rules()) {
    facts.push_back({"the version of glibc, which collates,", gnu_get_libc_version()});
  }
}

}  // namespace

// Version 0.2.0 marked its new rules in the order itself.
Fact respell(Fact saved) {
  if (saved.name != kOrderFact) return saved;
  std::string_view order = saved.value;
  for (const std::string_view mark : {"and by whole rows", "by every cell"}) {
    if (order.ends_with(mark)) order = trim(order.substr(0, order.size() - mark.size()));
  }
  return {kOrderFact, std::string(order.empty() ? kNoKeys : order)};
}

Facts facts_of(const SortRequest& request, const std::vector<InputFile>& files) {
  for (const InputFile& file : files) refuse_stream(file);
  const RecordOptions& records = request.records;
  const LineOrdering& ordering = records.ordering;
  const std::optional<char> separator = ordering.separator;
  const std::optional<DecimalMark> mark = records.table.spelling.numbers.mark;
  const Settings& settings = request.settings;
  std::vector<Fact> facts = {
      {kOrderFact, spell_ordering(records)},
      {"-u", on_or_off(records.unique)},
      {"-s", on_or_off(!ordering.last_resort)},
      {"-t", separator ? quoted_byte(*separator) : "not set"},
      {"the line terminator (-z)", quoted_byte(records.terminator)},
      {"the salt from --random-source", spell_salt(ordering.salt)},
      {"--record-size", number_or_unset(records.record_bytes, 0)},
      {"--key-size", number_or_unset(records.key_bytes, 0)},
      {"--csv", on_or_off(records.csv)},
      {"--header", number_or_unset(records.header_records.value_or(SIZE_MAX), SIZE_MAX)},
      {"the decimal mark", !mark                         ? "not set"
                           : *mark == DecimalMark::comma ? "','"
                                                         : "'.'"},
      {"--date-format", shell_word(records.table.spelling.dates.format)},
      {"--count", on_or_off(records.result.count)},
      {"--limit", number_or_unset(records.result.limit, UINT64_MAX)},
      {"--spill-codec",
       std::string(find_codec(settings.compress_spills ? settings.spill_codec : "none").name)},
      {"--compress-program", shell_word(request.hooks.compress_program.value_or(""))}};
  facts.insert(facts.end(), request.facts.begin(), request.facts.end());
  add_optional_facts(records, facts);
  if (std::string version = rules_version(records); !version.empty())
    facts.insert(facts.begin(), {kRulesFact, std::move(version)});
  add_locale_facts(*ordering.locale, facts);
  facts.push_back({"the number of inputs", std::to_string(files.size())});
  const std::size_t count = facts.size() + kFactsPerInput * files.size();
  return {count, [general = std::move(facts), &files](std::size_t index) {
            if (index < general.size()) return general[index];
            index -= general.size();
            return input_fact(files[index / kFactsPerInput], index % kFactsPerInput);
          }};
}

}  // namespace spillway
