#include "libsort/base/errors.h"
#include "libsort/io/output_names.h"
#include "libsort/keys/gnu_wording.h"
#include "libsort/keys/locale.h"
#include "libsort/query/compile.h"
#include "libsort/query/option_table.h"

namespace spillway {
namespace {

// The program, the C library, the stack and the heap; and glibc's collation tables.
constexpr std::size_t kProcessBytes = 6 * kMiB;
constexpr std::size_t kCollationBytes = 3 * kMiB;
constexpr std::size_t kParserBytes = 8 * kMiB;  // The libraries that spillway-full loads.

void check_shards(const FileSortOptions& options) {
  if (!options.shards && !options.shard_size) return;
  const std::string option = options.shards ? "--shards" : "--shard-size";
  refuse_together(options.shards && options.shard_size, "--shards", "--shard-size");
  if (options.shards == 0U || options.shard_size == 0U)
    throw UsageError(option + " must be at least 1");
  if (!options.output)
    throw UsageError(option + " needs names for the files, as in -o part-%03d.csv");
}

void check_resume(const FileSortOptions& options, const RecordOptions& records) {
  if (!options.resume) return;
  refuse_together(options.merge, "--resume", "-m");
  if (records.ordering.is_random() && !options.random_source) {
    throw UsageError("--resume needs the same order every time, so give -R a --random-source");
  }
  if (options.shuffle && !options.seed) {
    throw UsageError("--resume needs the same order every time, so give --shuffle a --seed");
  }
}

// Otherwise --debug only says how the inputs were bound.
bool underlines_keys(const FileSortOptions& options, const RecordOptions& records) {
  return options.debug && !records.is_table() && !options.jsonl && !options.join;
}

void check_debug(const FileSortOptions& options, const RecordOptions& records) {
  if (!underlines_keys(options, records)) return;
  if (options.output) {
    throw GnuMistake("options --debug and -o are incompatible",
                     "options '-o --debug' are incompatible");
  }
  refuse_together(!result_option(options).empty(), "--debug", result_option(options));
  refuse_together(options.preset || options.record_start, "--debug",
                  options.preset ? "--preset" : "--record-start");
  refuse_together(options.record_size != 0, "--record-size", "--debug");
}

std::vector<Fact> facts_in(const FileSortOptions& options) {
  std::vector<Fact> facts;
  for (const FileOption& row : file_options()) {
    if (!options.resume || !row.has(FileOption::is_fact)) continue;
    for (const std::string& value : row.values_in(options))
      facts.push_back({row.spelling(), shell_word(value)});
  }
  return facts;
}

OutputCodec choose_output_codec(const FileSortOptions& options, const RecordOptions& records) {
  const bool goes_by_name = options.output && options.detects_formats;
  if (goes_by_name) refuse_misleading_name(*options.output);
  if (goes_by_name && (options.csv || options.jsonl) &&
      std::ranges::count(options.inputs, *options.output) == 0)
    refuse_other_text_name(*options.output, options.jsonl);
  std::optional<OutputCodec> chosen;
  if (goes_by_name && !options.output_codec)
    chosen = codec_in_place(*options.output, options.inputs, records);
  if (!chosen)
    chosen = OutputCodec::choose(options.output_codec, goes_by_name ? *options.output : "");
  // Only BGZF can be indexed, and every reader of gzip reads it.
  if (options.preset && chosen->codec->name == "gzip") chosen->codec = &find_codec("bgzf");
  return *chosen;
}

std::size_t process_bytes(const RecordOptions& records) {
  return kProcessBytes + (records.ordering.locale->has_collation_rules() ? kCollationBytes : 0) +
         (records.json != nullptr || records.record_start ? kParserBytes : 0);
}

}  // namespace

SortRequest compile_request(const FileSortOptions& options) {
  RecordOptions records = compile_records(options);
  check_debug(options, records);
  refuse_together(options.merge && (options.keep_order || options.shuffle), "-m",
                  options.keep_order ? "--keep-order" : "--shuffle",
                  "the result is in no order that sorted inputs would help with");
  if (options.join && options.inputs.size() != 2) throw UsageError("a join takes two inputs");
  if (options.inputs.empty())
    throw UsageError("there is no input; name a file, or - for the standard input");
  check_shards(options);
  check_resume(options, records);
  SortRequest request;
  request.inputs = options.inputs;
  request.merge_only = options.merge;
  request.underline_keys = underlines_keys(options, records);
  request.resume_directory = options.resume;
  request.output.path = options.output;
  request.output.sync = options.fsync;
  request.sharding = {options.shards, options.shard_size, options.overwrite};
  request.output_codec = choose_output_codec(options, records);
  request.facts = facts_in(options);
  request.settings = options.settings;
  request.reserved_bytes = options.limits_process ? process_bytes(records) : 0;
  request.hooks = {options.host, options.compress_program, options.on_warning, options.on_progress};
  request.setting_names = options.setting_names;
  request.on_wait = options.on_wait;
  request.records = std::move(records);
  if (options.debug) request.on_note = options.on_note;
  return request;
}

}  // namespace spillway
