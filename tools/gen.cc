// spillway gen: writes test data.

#include "libsort/base/machine.h"
#include "libsort/base/quantities.h"
#include "libsort/io/file_sink.h"
#include "libsort/io/output_names.h"
#include "libsort/io/parallel_encoder.h"
#include "tools/cli/arguments.h"
#include "tools/cli/text.h"
#include "tools/commands.h"
#include "tools/gen/kinds.h"
#include "tools/gen/repeats.h"

namespace spillway::cli {
namespace {

constexpr Option kGenOptions[] = {
    {.name = "kind",
     .value = "KIND",
     .help = "What to generate; the kinds are listed below.",
     .choices = "gensort gensort-ascii teragen random urls log bed integers words names floats "
                "sizes versions mixed-case csv"},
    {.name = "records", .value = "N", .help = "Write N records. A header is not counted."},
    {.name = "bytes",
     .value = "SIZE",
     .help =
         "Write as many whole records as fit in SIZE. 1G and 1GiB are 2^30 bytes; 1GB is 10^9."},
    {.name = "record-size",
     .value = "SIZE",
     .help = "The size of each line of the kind random, with its line feed; 100 by default."},
    {.name = "duplicates",
     .value = "SHARE",
     .help = "Make this share of the records copies of earlier ones, such as 0.3 or 30%."},
    {.name = "skew",
     .value = "S",
     .help = "Make the Nth most frequent record occur in proportion to 1/N^S; 1 is Zipf's law. "
             "Without --duplicates, all records are drawn from 262,144."},
    {.name = "seed",
     .value = "N",
     .help = "Choose other data of the same kind (default 0). For the Sort Benchmark's kinds, N is "
             "the number of the first record."},
    {.letter = 'o',
     .name = "output",
     .value = "FILE",
     .help = "Write to FILE, not standard output, compressed if its extension says so."},
};

struct GenRequest {
  const gen::Kind* kind = nullptr;
  gen::Limits limits;
  std::uint64_t seed = 0;
  std::optional<std::size_t> record_bytes;
  std::optional<gen::Repeats> repeats;
  std::optional<std::string> output;
};

const gen::Kind& find_kind(std::string_view name) {
  std::vector<std::string_view> names;
  for (const gen::Kind& kind : gen::kKinds) {
    if (kind.name == name) return kind;
    names.push_back(kind.name);
  }
  throw UsageError(concat({"unknown kind '", name, "'; the kinds are ", join(names, ", ")}));
}

double parse_amount(std::string_view option, std::string_view text, int most) {
  const bool is_percent = most == 1 && text.ends_with('%');
  const std::string_view digits = text.substr(0, text.size() - (is_percent ? 1 : 0));
  double amount = -1;
  const char* const end = std::from_chars(digits.begin(), digits.end(), amount).ptr;
  amount /= is_percent ? 100 : 1;
  if (end == digits.end() && amount >= 0 && amount <= most) return amount;
  throw UsageError(
      concat({"invalid ", option, " ", in_quotes(text), ": expected a number from 0 to ",
              std::to_string(most), most == 1 ? ", or a percentage such as 30%" : ""}));
}

GenRequest parse_gen_request(const Command& command, const Invocation& invocation) {
  GenRequest request;
  gen::Repeats repeats;
  std::optional<std::uint64_t> records;
  std::optional<std::uint64_t> bytes;
  for (const Argument& argument : parse_arguments(command, invocation)) {
    const std::string& value = *argument.value;
    if (argument.is("kind")) {
      request.kind = &find_kind(value);
    } else if (argument.is("records")) {
      records = parse_count("--records", value);
    } else if (argument.is("bytes")) {
      bytes = parse_size("--bytes", value);
    } else if (argument.is("record-size")) {
      request.record_bytes = parse_size("--record-size", value);
      if (request.record_bytes < 1U || request.record_bytes > 256 * kMiB)
        throw UsageError("--record-size must be from 1 byte to 256 MiB");
    } else if (argument.is("duplicates")) {
      repeats.share = parse_amount("--duplicates", value, 1);
    } else if (argument.is("skew")) {
      repeats.skew = parse_amount("--skew", value, 4);
    } else if (argument.is("seed")) {
      request.seed = parse_count("--seed", value);
    } else if (argument.is("output")) {
      request.output = value;
    } else {
      throw UsageError(concat({"extra operand '", value, "'; name the output with -o"}));
    }
  }
  if (request.kind == nullptr) throw UsageError("missing --kind");
  if (request.record_bytes && request.kind->make != gen::make_random)
    throw UsageError(concat({"the records of ", request.kind->name,
                             " have their own sizes; --record-size is for --kind random"}));
  if (repeats.share > 0 || (!repeats.share && repeats.skew > 0)) request.repeats = repeats;
  if (records.has_value() == bytes.has_value())
    throw UsageError("give either --records or --bytes");
  if (records) request.limits.records = *records;
  if (bytes) request.limits.bytes = *bytes;
  return request;
}

int run_gen(const Command& command, const Invocation& invocation) {
  const GenRequest request = parse_gen_request(command, invocation);
  refuse_misleading_name(request.output.value_or(""));
  FileSink output(plain_queue(), request.output.value_or("-"));
  const OutputCodec codec = OutputCodec::choose(std::nullopt, request.output.value_or(""));
  Team team(codec.compresses() ? Machine().cores() : 1);
  ParallelEncoder encoder(team, codec, output);
  std::unique_ptr<gen::Generator> records =
      request.record_bytes ? gen::make_random_lines(request.seed, *request.record_bytes)
                           : request.kind->make(request.seed);
  if (request.repeats)
    records = gen::with_repeats(std::move(records), *request.repeats, request.seed);
  gen::generate(*records, request.limits, [&](std::string_view block) { encoder.write(block); });
  encoder.finish();
  output.commit();
  return kExitSuccess;
}

std::string describe_kinds() {
  std::string notes = "A kind and a seed give the same bytes on every machine. The kinds:\n";
  for (const gen::Kind& kind : gen::kKinds) {
    notes +=
        concat({"  ", kind.name, std::string(15 - kind.name.size(), ' '), kind.description, "\n"});
  }
  return notes;
}

}  // namespace

Command gen_command() {
  return {
      .name = "gen",
      .summary = "Generate test data",
      .operands = "--kind KIND (--records N | --bytes SIZE)",
      .examples =
          {{"Make a gigabyte of URLs", "spillway gen --kind urls --bytes 1GB -o urls.txt"},
           {"Make long lines, of which a third are copies",
            "spillway gen --kind random --record-size 1K --duplicates 33% --bytes 1GB -o long.txt"},
           {"Look at a kind", "spillway gen --kind csv --records 5"},
           {"Make the Sort Benchmark's second million records",
            "spillway gen --kind gensort --records 1000000 --seed 1000000 -o part1"}},
      .groups = {{"Options", kGenOptions}},
      .notes = describe_kinds(),
      .run = run_gen,
  };
}

}  // namespace spillway::cli
