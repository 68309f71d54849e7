#include "libsort/query/file_sort.h"

#include <charconv>

#include "libsort/base/at_exit.h"
#include "libsort/base/errors.h"
#include "libsort/engine/merge/seekable_input.h"
#include "libsort/io/partition_paths.h"
#include "libsort/io/temp_directories.h"
#include "libsort/keys/explain.h"
#include "libsort/query/binder.h"
#include "libsort/query/operators/row_mapper.h"
#include "libsort/query/parquet_part.h"
#include "libsort/query/resume/journal.h"
#include "libsort/query/sinks/shard_writer.h"
#include "libsort/query/sinks/text_conversion.h"

namespace spillway {
namespace {

bool is_plain(const InputFile& file) {
  return file.size_bytes && !file.codec && (file.view == nullptr || !file.view->open);
}

std::uint64_t known_bytes(std::span<const InputFile> files) {
  std::uint64_t bytes = 0;
  for (const InputFile& file : files) {
    if (is_plain(file)) bytes += file.part != nullptr ? file.part->bytes : *file.size_bytes;
  }
  return bytes;
}

bool lacks_paths(const Keying& keying) {
  return keying.path_check && !keying.path_check->has_found_all();
}

}  // namespace

std::uint64_t plain_bytes(const std::vector<InputFile>& files) {
  return std::all_of(files.begin(), files.end(), is_plain) ? known_bytes(files) : 0;
}

Plan plan_sort(const SortRequest& request, const std::vector<InputFile>& files,
               const Journal* journal) {
  const RecordOptions& records = request.records;
  Demands demands{.reserved_bytes = request.reserved_bytes,
                  .input_bytes = plain_bytes(files),
                  .files_to_merge = request.merges() ? files.size() : 0,
                  .runs_program = request.hooks.compress_program.has_value(),
                  .is_resumable = journal != nullptr,
                  .cache_room_bytes = request.cache_room_bytes,
                  .machine = request.machine};
  add_demands(records, demands);
  add_demands(files, demands);
  Settings settings = request.settings;
  if (journal != nullptr) {
    settings.temp_directories = {*request.resume_directory};
    if (journal->block_bytes()) settings.spill_block_bytes = journal->block_bytes();
  }
  Plan plan = make_plan(settings, demands);
  const std::size_t needed = output_thread_bytes(plan, request.output_codec) + plan.codec_bytes;
  if (request.output_codec.compresses() && request.sink_bytes == 0 &&
      needed > plan.budget_bytes / 5 * 4) {
    throw Error(ErrorCode::invalid_argument,
                "compressing the output at this level needs a " + memory_budget() + " of about " +
                    in_mebibytes(needed / 4 * 5 + demands.reserved_bytes + 4 * kMiB) +
                    "; raise the budget or lower the level");
  }
  return plan;
}

FileSort::FileSort(const SortRequest& request, const std::vector<InputFile>& files, Plan plan,
                   Journal* journal, const Binding* binding)
    : request_(request),
      files_(files),
      journal_(journal),
      context_(std::move(plan), request.hooks),
      sides_(bind_sides(binding)),
      curve_(sample_curve(binding)),
      pipeline_(request.records, sides_, inputs_.back().header(),
                {request.merges(),
                 {request.merges() ? 0 : context_.plan.collector.cache_bytes, context_.plan.threads,
                  journal != nullptr},
                 context_.plan.settings.temp_directories[0],
                 curve_ ? &*curve_ : nullptr}),
      engine_(context_, pipeline_.rules()) {
  context_.run_log = journal;
}

// A run that is being saved lies in the context's files.
FileSort::~FileSort() {
  context_.team.stop();
  if (journal_ != nullptr) journal_->settle();
}

std::vector<Side> FileSort::bind_sides(const Binding* binding) {
  const InputSet::Use use = request_.merges() ? InputSet::Use::one_each : InputSet::Use::sort;
  for (const std::span<const InputFile> side : split_sides(files_, request_.records))
    inputs_.emplace_back(context_, side, request_.records, use, request_.on_wait,
                         side.data() - files_.data());
  if (binding != nullptr) return bind_inputs(request_.records, inputs_, *binding);
  std::vector<Side> sides = bind_inputs(request_.records, inputs_);
  for (auto side = sides.rbegin(); request_.on_note && side != sides.rend(); ++side) {
    for (const std::string& note : describe(*side)) request_.on_note(note);
  }
  return sides;
}

Binding FileSort::binding() const {
  Binding binding{sides_};
  for (const InputSet& inputs : inputs_) {
    const Header& header = inputs.header();
    binding.tops.push_back({header.comments(), header.rows(), header.origin()});
  }
  if (curve_) binding.curve = curve_->columns();
  return binding;
}

// The ranks of a row's cells are needed for its key, so the input is read once beforehand.
std::optional<HilbertOrder> FileSort::sample_curve(const Binding* binding) {
  const RecordOptions& records = request_.records;
  const Side& side = sides_[0];
  if (records.table.cluster_columns == 0 || !side.has_records) return std::nullopt;
  if (binding != nullptr) return HilbertOrder(binding->curve);
  std::vector<CellOrder> orders;
  for (const BoundColumn& key :
       std::span(side.keys).subspan(records.table.partition_columns, records.table.cluster_columns))
    orders.emplace_back(key.spec, key.spelling, side.cell_rules(key, records.ordering.locale));
  HilbertOrder curve(orders.size());
  const std::unique_ptr<CellReader> reader = cell_readers(records, side)();
  std::vector<std::string> keys(orders.size());
  context_.meter.begin_phase("sample", 0);
  inputs_[0].read_again([&](const Chunk& chunk) {
    context_.meter.advance(chunk.records.size());
    RecordScanner(side.format.framing).for_each(chunk.records, [&](std::string_view row) {
      if (!curve.wants_next()) return true;
      try {
        reader->read({row.data(), row.size() + 1}, 1);
        for (std::size_t axis = 0; axis < keys.size(); ++axis)
          keys[axis] =
              orders[axis].key_of(reader->column(records.table.partition_columns + axis)[0]);
      } catch (const Error& error) {
        throw chunk.blame(error, row.data() - chunk.records.data());
      }
      curve.add(keys);
      return true;
    });
    return true;
  });
  curve.end_sample();
  return curve;
}

// A number of shards can only be balanced once the size of the result is known. The rows of a join
// can only be cut into shards once they are printed.
bool FileSort::sorts_again() const {
  const MergeRules& rules = pipeline_.rules();
  const ResultOptions& result = request_.records.result;
  const bool hides_size = rules.combiner != nullptr || request_.merges();
  return pipeline_.second_key() || request_.reordered_range ||
         (request_.sharding.count && hides_size) ||
         (result.join && (request_.sharding.count || request_.sharding.most_bytes));
}

std::size_t FileSort::printer_bytes() {
  return pipeline_.printer_bytes(engine_.collector().longest_record_bytes());
}

std::size_t FileSort::consumer_bytes() {
  if (request_.sink_bytes > 0) return printer_bytes();
  return request_.sharding.is_set()
             ? shard_writer_bytes(context_.plan, request_.output_codec)
             : output_thread_bytes(context_.plan, request_.output_codec) + printer_bytes();
}

// The plan is made before the columns are known, and has room for some hundreds.
void FileSort::refuse_wide_table() const {
  constexpr std::size_t kColumnBytes = 32 * kKiB;
  const std::optional<Table>& table = pipeline_.result().table;
  const std::size_t needed_bytes = table ? table->types.size() * kColumnBytes : 0;
  if (request_.sink_bytes == 0 || needed_bytes <= request_.sink_bytes ||
      !request_.settings.memory_bytes)
    return;
  throw Error(ErrorCode::invalid_argument,
              "writing " + std::to_string(table->types.size()) + " columns as Parquet needs a " +
                  memory_budget() + " of " +
                  in_mebibytes(*request_.settings.memory_bytes +
                               kSinkShare * (needed_bytes - request_.sink_bytes) + 4 * kMiB));
}

void FileSort::take_input(bool overwrites_input) {
  refuse_wide_table();
  if (request_.merges()) {
    // As in GNU sort, a merge in passes needs its directory even if the inputs prove to be empty.
    const Settings& settings = context_.plan.settings;
    if (files_.size() > settings.merge_factor.value_or(SIZE_MAX))
      create_temp_file(settings.temp_directories[0]);
    add_sorted(files_);
    if (overwrites_input || must_see_rows(0)) engine_.read_inputs_first();
  } else {
    if (journal_ != nullptr) restore();
    if (start_.file == 0 && start_.offset == 0) warn_of_full_disk(known_bytes(files_));
    collect(plain_bytes(files_));
  }
  end_input();
  refuse_absent_paths();
  if (sorts_again()) sort_again();
  if (second_) second_->engine().finish(consumer_bytes());
}

void FileSort::take_runs(const std::function<Extent(Engine&)>& import, bool are_reordered) {
  refuse_wide_table();
  if (!are_reordered) accounts_.resumed = import(engine_).records;
  end_input();
  if (!sorts_again()) return;
  sort_again();
  if (are_reordered) {
    accounts_.resorted = import(second_->engine()).records;
    accounts_.prints_each_once = false;
  }
  second_->engine().finish(consumer_bytes());
}

void FileSort::end_input() {
  engine_.end_input();  // Only then is the longest record known, which a printer holds.
  if (sorts_again()) engine_.set_merge_budget(SecondSort::first_merge_bytes(context_.plan));
  engine_.plan_last_merge(sorts_again() ? printer_bytes() : consumer_bytes());
}

void FileSort::refuse_absent_paths() const {
  for (std::size_t side = 0; side < sides_.size(); ++side) {
    if (lacks_paths(pipeline_.keying(side)))
      pipeline_.keying(side).path_check->refuse_absent(inputs_[side].size());
  }
}

void FileSort::sort_again() {
  // The second sort's runs are not saved: it starts over from those of the first.
  if (journal_ != nullptr) journal_->settle();
  context_.run_log = nullptr;
  const RecordOptions& records = request_.records;
  const bool has_limit = first_limit(records) == UINT64_MAX && !records.limits_groups();
  accounts_.second_limit = has_limit ? records.result.limit : UINT64_MAX;
  accounts_.resorted =
      second_
          .emplace(context_, engine_, pipeline_, accounts_.second_limit, request_.reordered_range)
          .take_all();
}

MergePlan FileSort::plan_passes() {
  add_sorted(files_);
  engine_.end_input();
  return engine_.ask_policy(consumer_bytes());
}

void FileSort::surround_result(std::string header, std::string footer) {
  std::call_once(has_header_, [&] { header_ = std::move(header); });
  footer_ = std::move(footer);
  is_surrounded_ = true;
}

OutputFormat FileSort::output_format() {
  const RecordFraming& framing = sides_.back().format.framing;
  OutputFormat format{.header = [this]() -> std::string_view {
                        std::call_once(has_header_, [&] { header_ = pipeline_.header(); });
                        return header_;
                      },
                      .footer = [this]() -> std::string_view {
                        return is_surrounded_ ? footer_ : footer_ = pipeline_.footer();
                      },
                      .make_printer = second_ ? second_->printers() : pipeline_.printers(),
                      .printer_bytes = printer_bytes(),
                      .codec = request_.output_codec};
  if (request_.underline_keys) {
    format.make_printer = text_printers(
        [underliner = KeyUnderliner(request_.records.ordering)](
            std::string_view record, std::string& text) { underliner.annotate(record, text); });
  } else if (framing.record_bytes == 0) {
    format.terminator = framing.terminator;
  }
  const std::optional<Table>& table = pipeline_.result().table;
  const std::optional<TableFormat> converts_to = request_.records.converts_to;
  if (request_.next && table) {
    format.header = format.footer = [] { return std::string_view(); };
  } else if (table && converts_to && converts_to != TableFormat::parquet) {
    convert_output(*table, *converts_to, request_.records.ordering.locale, format);
  }
  return format;
}

Stats FileSort::finish(const std::function<void()>& commit) {
  // With no other thread left, no signal can be taken in the middle of the commit.
  context_.team.stop();
  const std::uint64_t limited_records = check_rows();
  if (journal_ != nullptr && !request_.next) journal_->begin_commit();
  context_.meter.begin_phase("commit", 0);
  commit();
  context_.meter.end_phase();
  Stats stats = engine_.stats();
  if (second_) append_spills_and_merges(stats, second_->engine().stats());
  stats.counters.insert({{"SKIPPED_RECORDS", context_.meter.skipped_records},
                         {"RESUMED_RECORDS", accounts_.resumed},
                         {"LIMITED_RECORDS", limited_records}});
  for (const InputSet& inputs : inputs_) {
    stats.counters["HEADER_LINES"] += inputs.header().header_lines;
    stats.counters["FOOTER_LINES"] += inputs.header().footer_lines;
  }
  return stats;
}

std::uint64_t FileSort::check_rows() {
  const MergeRules& rules = pipeline_.rules();
  accounts_.sorted = engine_.given();
  accounts_.limit = rules.limit;
  accounts_.is_combined = rules.combiner != nullptr;
  accounts_.prints_each_once &= !request_.records.result.join;
  return accounts_.check(context_.meter);
}

Stats FileSort::write(OutputFiles& output) {
  if (request_.sink_bytes > 0) {
    write_table(output);
  } else if (request_.sharding.is_set()) {
    write_shards(
        context_, last_engine(), output_format(),
        {request_.sharding, request_.records.keeps_keys_in_one_shard(), partition_finder()},
        output);
  } else {
    output.end(last_engine().write(output_format(), output.next("")));
  }
  return finish([&] { output.commit(); });
}

std::pair<ExportedRun, Stats> FileSort::export_run(const RunExport& how) {
  if (!second_) engine_.finish(context_.plan.writer_bytes());
  ExportedRun run = spillway::export_run(context_, last_engine(), how);
  context_.meter.output_records += run.extent.records;
  return {std::move(run), finish([] {})};
}

void FileSort::write_table(OutputFiles& output) {
  if (!pipeline_.result().table) {
    throw Error(ErrorCode::bad_input,
                sides_.back().name +
                    " is empty, and so has no columns for a Parquet file; give it its header");
  }
  const std::unique_ptr<TableSink> sink =
      request_.parquet->make_sink(request_, pipeline_.result(), output, context_.team);
  Engine& engine = last_engine();
  const bool is_limited = engine.rules().limit < engine.extent().records;
  const double unit =
      1 / static_cast<double>(is_limited ? engine.rules().limit : engine.extent().weight());
  const auto weigh = [is_limited](std::string_view record) -> std::uint64_t {
    return is_limited ? 1 : record.size() + 1;
  };
  // Even a task that has given its result holds some of the sink's memory until it is destroyed.
  const AtExit before_sink([&] { context_.team.stop(); });
  context_.meter.output_records +=
      PrintedSlices(context_, engine,
                    {.make_printer = output_format().make_printer, .tagger = weigh})
          .read([&](const PrintedTexts& texts) {
            for (std::size_t i = 0; i < texts.size(); ++i)
              sink->add(texts.text(i), unit * static_cast<double>(texts.tag(i)));
          });
  context_.meter.output_bytes += sink->finish();
}

// Partitions are the first keys of a sort that keeps its rows whole, so a record's payload is a
// row.
std::function<std::string(std::string_view)> FileSort::partition_finder() const {
  const RecordOptions& records = request_.records;
  if (records.table.partition_columns == 0) return nullptr;
  const Side& side = sides_[0];
  return [&side, count = records.table.partition_columns, layout = pipeline_.keying(0).layout(),
          reader = std::shared_ptr(cell_readers(records, side)()),
          row = std::string()](std::string_view record) mutable {
    row.reserve(record.size() + 1 + kSlackBytes);
    reader->read(row.assign(layout.payload(record)) += side.format.framing.terminator, 1);
    std::string directory;
    for (std::size_t column = 0; column < count; ++column) {
      const Cell& cell = reader->column(column)[0];
      const std::string_view text =
          side.table && side.table->is_padded ? trim(cell.text) : cell.text;
      const bool is_null =
          side.table ? text.empty() && !cell.is_empty_string : cell.kind == Cell::Kind::null;
      directory += directory_for({side.keys[column].place.name,
                                  is_null ? std::nullopt : std::optional<std::string>(text)});
    }
    return directory;
  };
}

void FileSort::check_columns_of(const RecordOptions& options) const {
  const std::optional<Table>& table = pipeline_.result().table;
  for (const ColumnSpec& spec : options.table.columns) {
    if (table) find_column(*table, spec);
  }
}

std::shared_ptr<const InputView> FileSort::view_of_result() const {
  const ResultTable& result = pipeline_.result();
  if (!result.table) return nullptr;
  const Dialect& dialect = result.table->dialect;
  InputView view{result.table, result.framing, pipeline_.header(), pipeline_.footer(),
                 result.key_fields};
  view.table->header_records = 0;
  view.framing.csv_separator = dialect.quoted ? dialect.separator : std::nullopt;
  return std::make_shared<InputView>(std::move(view));
}

void FileSort::print(const std::function<void(std::string_view)>& consume) {
  const PrinterFactory make_printer = output_format().make_printer;
  context_.meter.output_records +=
      PrintedSlices(context_, last_engine(), {make_printer}).read([&](const PrintedTexts& texts) {
        for (std::size_t i = 0; i < texts.size(); ++i) consume(texts.text(i));
      });
  std::ignore = check_rows();
}

void FileSort::restore() {
  context_.meter.begin_phase("verify", 0);
  Journal::Restored restored = journal_->restore(context_.store, context_.workspace(0));
  if (restored.damage && request_.hooks.warn) {
    request_.hooks.warn(*restored.damage + "; that part of the input is sorted again");
  }
  for (std::vector<Segment>& run : restored.runs) {
    for (const Segment& segment : run) accounts_.resumed += segment.extent.records;
    engine_.add_run(std::move(run));
  }
  start_ = restored.end;
  if (restored.runs.empty()) return;
  for (std::size_t side = 0; side < sides_.size(); ++side) see_rows_again(side);
}

// Each path into JSON has to be in one of the records, and a column's type has to hold all of them.
bool FileSort::must_see_rows(std::size_t side) const {
  const Keying& keying = pipeline_.keying(side);
  return lacks_paths(keying) || (request_.sink_bytes > 0 && !keying.censuses.empty());
}

// For a sort that skips some records.
void FileSort::see_rows_again(std::size_t side) {
  if (!must_see_rows(side)) return;
  const Keying& keying = pipeline_.keying(side);
  const std::unique_ptr<RecordMapper> mapper = row_mappers(keying, RowTrailer::none, 0)();
  RecordList unused;
  inputs_[side].read_again([&](const Chunk& chunk) {
    for (std::size_t offset = 0; offset < chunk.records.size() && must_see_rows(side);
         unused.clear())
      offset += mapper->map(chunk, offset, SIZE_MAX, unused).input.bytes;
    return must_see_rows(side);
  });
}

void FileSort::add_sorted(const std::vector<InputFile>& files) {
  InputSet& inputs = inputs_[0];
  const Schema& schema = pipeline_.rules().schema;
  // Files that are this small on average are not worth searching.
  const bool may_slice =
      context_.plan.threads > 1 && plain_bytes(files) / files.size() >= 256 * kKiB;
  for (std::size_t file = 0; file < files.size(); ++file) {
    FileInput whole(
        schema, [&inputs, file] { return inputs.open(file); }, pipeline_.mappers(0),
        files[file].size_bytes.value_or(0), inputs.reader_bytes(file), context_.meter);
    if (!may_slice || !inputs.is_seekable(file)) {
      engine_.add_sorted(std::make_unique<FileInput>(std::move(whole)));
      continue;
    }
    engine_.add_sorted(std::make_unique<SeekableInput>(
        std::move(whole), [&input = files[file]] { return open_unshrunk(input); }, schema,
        inputs.format().framing, context_.meter));
  }
}

void FileSort::collect(std::uint64_t input_bytes) {
  context_.meter.begin_phase("collect", input_bytes);
  if (input_bytes > 0) {
    const std::size_t done_files = std::min<std::size_t>(start_.file, files_.size());
    context_.meter.advance(start_.offset + known_bytes(std::span(files_).first(done_files)));
  }
  for (std::size_t side = 0; side < inputs_.size(); ++side) {
    const std::vector<std::shared_ptr<RecordReader>> owned =
        inputs_[side].open_all(pipeline_.rules().schema.order);
    std::vector<RecordReader*> readers;
    readers.reserve(owned.size());
    for (const auto& reader : owned) readers.push_back(reader.get());
    readers[0]->skip_to(start_);
    engine_.read(readers, input_bytes, pipeline_.mappers(side));
  }
  engine_.collector().stop_counting_input();
  context_.meter.combiner_output_records += pipeline_.flush(engine_.adder());
}

void FileSort::warn_of_full_disk(std::uint64_t input_bytes) const {
  const Plan& plan = context_.plan;
  const bool may_shrink = plan.store.expected_bytes == 0 || plan.store.codec_id != 0;
  if (may_shrink || input_bytes <= plan.collector.ring_bytes || !request_.hooks.warn) return;
  const std::uint64_t needed = input_bytes - plan.collector.ring_bytes;
  const std::vector<std::string>& directories = plan.settings.temp_directories;
  const std::optional<std::uint64_t> free = free_space_bytes(directories);
  if (!free || *free >= needed) return;
  request_.hooks.warn(name_settings(
      "this sort may need " + in_mebibytes(needed) + " of temporary space, but " +
          (directories.size() == 1 ? in_quotes(directories[0]) + " has" : "its directories have") +
          " only " + in_mebibytes(*free) + " free; " +
          (plan.store.strong_codec_id != 0 ? "it compresses its spills, and if that is not enough, "
                                           : "") +
          "name a larger directory with " + kDirectoriesSetting +
          (plan.store.strong_codec_id != 0 ? "" : ", or try --spill-codec zstd"),
      request_.setting_names));
}

}  // namespace spillway
