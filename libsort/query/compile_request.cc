#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/io/output_names.h"
#include "libsort/keys/gnu_wording.h"
#include "libsort/keys/hilbert.h"
#include "libsort/keys/locale.h"
#include "libsort/query/compile.h"
#include "libsort/query/job_stages.h"
#include "libsort/query/open_views.h"
#include "libsort/query/option_table.h"
#include "libsort/query/parquet_part.h"

namespace spillway {
namespace {

// The program, the C library, the stack and the heap; and glibc's collation tables.
constexpr std::size_t kProcessBytes = 6 * kMiB;
constexpr std::size_t kCollationBytes = 3 * kMiB;
constexpr std::size_t kParserBytes = 8 * kMiB;  // The libraries that spillway-full loads.
constexpr std::size_t kLaterArrowBytes =
    14 * kMiB;  // Its code that has not run yet, and gaps in the heap.

constexpr std::size_t kLeastEngineBytes = 16 * kMiB;  // Beside Parquet.
constexpr std::size_t kLeastSinkBytes = 20 * kMiB;
constexpr std::size_t kMostSinkBytes = 512 * kMiB;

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
  refuse_together(options.merge && !records.is_table(), "--resume", "-m");
  if (records.ordering.is_random() && !options.random_source) {
    throw UsageError("--resume needs the same order every time, so give -R a --random-source");
  }
  if (options.shuffle && !options.seed) {
    throw UsageError("--resume needs the same order every time, so give --shuffle a --seed");
  }
}

// Otherwise --debug only says how the inputs were bound.
bool underlines_keys(const FileSortOptions& options, const RecordOptions& records) {
  return options.debug && !records.is_table() && !options.jsonl && !records.result.join;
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

OutputCodec choose_output_codec(const FileSortOptions& options, const JobFormats& job,
                                const RecordOptions& records) {
  const bool goes_by_name = options.output && options.detects_formats && !job.data_set_extension;
  if (job.converts_to == TableFormat::parquet) {
    // A file that is sorted in place keeps its name, whatever that is.
    if (goes_by_name && !options.output_format && !stamp_if_input(options.output, options.inputs)) {
      refuse_misleading_name(*options.output, kParquetHead);
      if (codec_for_file(*options.output).id != 0) {
        throw UsageError(
            "the result is a Parquet file, but the name " + in_quotes(*options.output) +
            " says otherwise; end it with .parquet, and choose a codec with --output-codec");
      }
    }
    return options.output_codec ? OutputCodec::choose(options.output_codec, "") : OutputCodec();
  }
  if (goes_by_name) refuse_misleading_name(*options.output);
  const TableFormat format = job.converts_to.value_or(job.inputs[0].format);
  if (goes_by_name && format != TableFormat::other && !options.output_format &&
      !stamp_if_input(options.output, options.inputs))
    refuse_other_text_name(*options.output, format == TableFormat::jsonl);
  std::optional<OutputCodec> chosen;
  if (goes_by_name && !options.output_codec && !job.reads(TableFormat::parquet))
    chosen = codec_in_place(*options.output, job.inputs[0].paths, records);
  // The files of a data set are compressed as its inputs are, unless they are converted.
  const bool is_like_input = job.data_set_extension && !job.converts_to;
  if (!chosen)
    chosen = OutputCodec::choose(options.output_codec, goes_by_name    ? *options.output
                                                       : is_like_input ? job.inputs[0].paths[0]
                                                                       : "");
  // Only BGZF can be indexed, and every reader of gzip reads it.
  if (options.preset && chosen->codec->name == "gzip") chosen->codec = &find_codec("bgzf");
  return *chosen;
}

std::size_t process_bytes(const FileSortOptions& options, const JobFormats& job,
                          const RecordOptions& records) {
  const std::size_t collation_bytes =
      records.ordering.locale->has_collation_rules() ? kCollationBytes : 0;
  if (options.parquet != nullptr) return resident_bytes() + kLaterArrowBytes + collation_bytes;
  return kProcessBytes + collation_bytes +
         (job.reads(TableFormat::jsonl) || records.record_start ? kParserBytes : 0);
}

SortRequest compile_stage(const FileSortOptions& options, const JobFormats& job) {
  RecordOptions records = compile_records(options);
  check_debug(options, records);
  refuse_together(options.merge && (options.keep_order || options.shuffle), "-m",
                  options.keep_order ? "--keep-order" : "--shuffle",
                  "the result is in no order that sorted inputs would help with");
  check_shards(options);
  check_resume(options, records);
  records.converts_to = job.converts_to;

  SortRequest request;
  // A merge has no runs to go on from. A table's sort is stable, and so gives the same rows.
  request.merge_only = options.merge && !options.resume;
  request.underline_keys = underlines_keys(options, records);
  request.resume_directory = options.resume;
  request.output.path = options.output;
  request.output.sync = options.fsync;
  request.sharding = {options.shards, options.shard_size, options.overwrite};
  request.row_group_rows = options.row_group_size;
  request.parquet = options.parquet;
  request.settings = options.settings;
  request.reserved_bytes = options.limits_process ? process_bytes(options, job, records) : 0;
  request.reserved_bytes += HilbertOrder::memory_bytes(records.table.cluster_columns);
  request.hooks = {options.host, options.compress_program, options.on_warning, options.on_progress};
  request.setting_names = options.setting_names;
  request.on_wait = options.on_wait;
  request.records = std::move(records);
  if (options.debug) request.on_note = options.on_note;
  return request;
}

// Arrow's readers and writers work beside the engine, and so take their memory out of its budget.
void reserve_for_parquet(const JobFormats& job, bool is_last, SortRequest& request) {
  std::size_t reading_bytes = 0;
  for (const auto& view : request.records.views) reading_bytes += view ? view->memory_bytes : 0;
  const bool writes = is_last && job.converts_to == TableFormat::parquet;
  if (reading_bytes == 0 && !writes) return;
  const std::size_t needed_bytes = request.reserved_bytes +
                                   std::max(reading_bytes, writes ? kLeastSinkBytes : 0) +
                                   kLeastEngineBytes;
  const std::optional<std::size_t> stated = request.settings.memory_bytes;
  if (stated && stated < needed_bytes) {
    throw Error(ErrorCode::invalid_argument,
                "this job on Parquet needs a " + memory_budget() + " of " +
                    in_mebibytes(needed_bytes + 2 * kMiB) +
                    ", for Arrow's library and for the pages of its columns");
  }
  const std::size_t spare_bytes =
      minus(stated.value_or(Machine().free_memory_bytes() / 4), needed_bytes);
  if (writes)
    request.sink_bytes = kLeastSinkBytes + std::min(spare_bytes / kSinkShare, kMostSinkBytes);
  request.reserved_bytes += std::max(reading_bytes, request.sink_bytes);
}

}  // namespace

void check_parts(const FileSortOptions& options, const JobFormats& job) {
  if (options.row_group_size &&
      (job.converts_to != TableFormat::parquet || options.row_group_size == 0U))
    throw UsageError("--row-group-size is at least 1, and is only for an output of Parquet");
  const auto is_parquet = [](const InputList& list) { return list.format == TableFormat::parquet; };
  const FileOption* const row = first_option_without(FileOption::for_parquet, options);
  if (row != nullptr && std::ranges::all_of(job.inputs, is_parquet))
    throw UsageError(
        row->spelling() +
        " does not apply to Parquet, whose columns have names and types; order it with --by");
  const auto input = std::ranges::find_if(job.inputs, is_parquet);
  if (options.parquet == nullptr &&
      (input != job.inputs.end() || job.converts_to == TableFormat::parquet)) {
    throw MissingPart(
        MissingPart::Part::parquet,
        (input != job.inputs.end() ? input_name(input->paths[0]) + " is" : "the output is to be") +
            " a Parquet file");
  }
  if (options.parsers == nullptr && job.reads(TableFormat::jsonl))
    throw MissingPart(MissingPart::Part::parsers,
                      "JSON Lines need FileSortOptions::parsers; link spillway::parsers, and pass "
                      "text_parsers()");
}

SortRequest compile_request(const FileSortOptions& options) {
  return compile_request(options, settle_formats(options));
}

SortRequest compile_request(const FileSortOptions& options, const JobFormats& job, bool opens_views,
                            std::size_t other_bytes) {
  if (opens_views) check_parts(options, job);
  std::vector<SortRequest> requests;
  for (const FileSortOptions& stage : divide_job(options, job)) {
    SortRequest& request = requests.emplace_back(compile_stage(stage, job));
    request.records.keeps_ties |= requests.size() > 1;
    request.reserved_bytes += other_bytes;
  }
  SortRequest& first = requests.front();
  for (const InputList& list : job.inputs)
    first.inputs.insert(first.inputs.end(), list.paths.begin(), list.paths.end());
  first.records.left_inputs = job.inputs[0].paths.size();
  first.facts = facts_in(options);

  SortRequest& last = requests.back();
  last.output_codec = choose_output_codec(options, job, first.records);
  if (job.data_set_extension) {
    const bool names_codec =
        last.output_codec.compresses() && job.converts_to != TableFormat::parquet;
    last.sharding.data_set_suffix =
        *job.data_set_extension +
        std::string(names_codec ? last.output_codec.codec->extensions[0] : "");
  }
  if (opens_views) open_views(options, job, first);
  for (std::size_t stage = requests.size(); stage-- > 0;) {
    if (&requests[stage] != &last) requests[stage].output_codec = OutputCodec::choose({}, "");
    if (opens_views) reserve_for_parquet(job, &requests[stage] == &last, requests[stage]);
    if (stage > 0)
      requests[stage - 1].next = std::make_shared<SortRequest>(std::move(requests[stage]));
  }
  return std::move(first);
}

}  // namespace spillway
