#include "libsort/sort/file_sort.h"

#include <charconv>

#include "libsort/base/errors.h"
#include "libsort/io/temp_directories.h"
#include "libsort/keys/explain.h"
#include "libsort/merge/seekable_input.h"
#include "libsort/sort/resume/journal.h"

namespace spillway {
namespace {

bool is_plain(const InputFile& file) { return file.size_bytes && !file.codec; }

std::uint64_t known_bytes(std::span<const InputFile> files) {
  std::uint64_t bytes = 0;
  for (const InputFile& file : files) bytes += is_plain(file) ? *file.size_bytes : 0;
  return bytes;
}

std::unique_ptr<Combiner> combiner_for(const SortRequest& request, const Order& order) {
  if (!request.records.unique) return request.count ? make_counting_combiner() : nullptr;
  return request.merge_only ? make_checking_unique_combiner(order) : make_unique_combiner();
}

}  // namespace

std::uint64_t plain_bytes(const std::vector<InputFile>& files) {
  return std::all_of(files.begin(), files.end(), is_plain) ? known_bytes(files) : 0;
}

Plan plan_sort(const SortRequest& request, const std::vector<InputFile>& files,
               const Journal* journal) {
  Demands demands{.reserved_bytes = request.reserved_bytes,
                  .limit = request.limit,
                  .repeats = request.records.unique ? Repeats::drop
                             : request.count        ? Repeats::count
                                                    : Repeats::keep,
                  .input_bytes = plain_bytes(files),
                  .files_to_merge = request.merge_only ? files.size() : 0,
                  .runs_program = request.hooks.compress_program.has_value(),
                  .is_resumable = journal != nullptr,
                  .cache_room_bytes = request.cache_room_bytes};
  add_demands(files, demands);
  Settings settings = request.settings;
  if (journal != nullptr) {
    settings.temp_directories = {*request.resume_directory};
    if (journal->block_bytes()) settings.spill_block_bytes = journal->block_bytes();
  }
  Plan plan = make_plan(settings, demands);
  const std::size_t needed = output_thread_bytes(plan, request.output_codec) + plan.codec_bytes;
  if (request.output_codec.compresses() && needed > plan.budget_bytes / 5 * 4) {
    throw Error(ErrorCode::invalid_argument,
                "compressing the output at this level needs a memory budget (-S) of about " +
                    in_mebibytes(needed / 4 * 5 + demands.reserved_bytes + 4 * kMiB) +
                    "; raise the budget or lower the level");
  }
  return plan;
}

FileSort::FileSort(const SortRequest& request, const std::vector<InputFile>& files, Plan plan,
                   Journal* journal)
    : request_(request),
      files_(files),
      context_(std::move(plan), request.hooks),
      inputs_(context_, files, request.records,
              request.merge_only ? InputSet::Use::one_each : InputSet::Use::sort, request.on_wait),
      schema_{inputs_.order(), request.count && !request.records.unique ? kCountBytes : 0},
      combiner_(combiner_for(request, inputs_.order())),
      engine_(context_, {schema_, combiner_.get(), request.limit}) {
  context_.journal = journal;
}

// A run that is being saved lies in the context's files.
FileSort::~FileSort() {
  context_.team.stop();
  if (context_.journal != nullptr) context_.journal->settle();
}

void FileSort::take_input(bool overwrites_input) {
  if (request_.merge_only) {
    add_sorted(files_);
    if (overwrites_input) engine_.read_inputs_first();
  } else {
    if (context_.journal != nullptr) restore();
    if (start_.file == 0 && start_.offset == 0) warn_of_full_disk(known_bytes(files_));
    collect(plain_bytes(files_));
  }
  engine_.finish(output_thread_bytes(context_.plan, request_.output_codec));
}

Stats FileSort::write(OutputFile& output) {
  const RecordFraming& framing = inputs_.format().framing;
  OutputFormat format{.header = inputs_.header(), .codec = request_.output_codec};
  format.footer = [this] { return inputs_.footer(); };
  if (framing.record_bytes == 0) format.terminator = framing.terminator;
  if (request_.count) format.decorate = std::bind_front(&FileSort::spell_count, this);
  if (request_.underline_keys) {
    format.decorate =
        std::bind_front(&KeyUnderliner::annotate, KeyUnderliner(request_.records.ordering));
  }
  const std::uint64_t size = engine_.write(format, output);
  // With no other thread left, no signal can be taken in the middle of the commit.
  context_.team.stop();
  if (context_.journal != nullptr) context_.journal->begin_commit();
  context_.meter.begin_phase("commit", 0);
  output.commit(size);
  context_.meter.end_phase();
  return engine_.stats();
}

void FileSort::restore() {
  context_.meter.begin_phase("verify", 0);
  Journal::Restored restored = context_.journal->restore(context_.store, context_.workspace(0));
  if (restored.damage && request_.hooks.warn) {
    request_.hooks.warn(*restored.damage + "; that part of the input is sorted again");
  }
  for (std::vector<Segment>& run : restored.runs) engine_.add_run(std::move(run));
  start_ = restored.end;
}

void FileSort::add_sorted(const std::vector<InputFile>& files) {
  // Files that are this small on average are not worth searching.
  const bool may_slice =
      context_.plan.threads > 1 && plain_bytes(files) / files.size() >= 256 * kKiB;
  for (std::size_t file = 0; file < files.size(); ++file) {
    FileInput whole(
        schema_, [this, file] { return inputs_.open(file); }, files[file].size_bytes.value_or(0),
        inputs_.reader_bytes(file), context_.meter);
    if (!may_slice || !inputs_.is_seekable(file)) {
      engine_.add_sorted(std::make_unique<FileInput>(std::move(whole)));
      continue;
    }
    engine_.add_sorted(std::make_unique<SeekableInput>(
        std::move(whole), [&input = files[file]] { return open_unshrunk(input); }, schema_,
        inputs_.format().framing, context_.meter));
  }
}

void FileSort::collect(std::uint64_t input_bytes) {
  context_.meter.begin_phase("collect", input_bytes);
  const std::vector<std::shared_ptr<RecordReader>> owned = inputs_.open_all();
  std::vector<RecordReader*> readers;
  readers.reserve(owned.size());
  for (const auto& reader : owned) readers.push_back(reader.get());
  readers[0]->skip_to(start_);
  if (input_bytes > 0) {
    context_.meter.advance(start_.offset + known_bytes(std::span(files_).first(
                                               std::min<std::size_t>(start_.file, files_.size()))));
  }
  engine_.read(readers, input_bytes);
}

void FileSort::warn_of_full_disk(std::uint64_t input_bytes) const {
  const Plan& plan = context_.plan;
  const bool may_shrink = combiner_ || request_.limit != UINT64_MAX || plan.store.codec_id != 0;
  if (may_shrink || input_bytes <= plan.collector.ring_bytes || !request_.hooks.warn) return;
  const std::uint64_t needed = input_bytes - plan.collector.ring_bytes;
  const std::vector<std::string>& directories = plan.settings.temp_directories;
  const std::optional<std::uint64_t> free = free_space_bytes(directories);
  if (!free || *free >= needed) return;
  request_.hooks.warn(
      "this sort may need " + in_mebibytes(needed) + " of temporary space, but " +
      (directories.size() == 1 ? in_quotes(directories[0]) + " has" : "its directories have") +
      " only " + in_mebibytes(*free) + " free; " +
      (plan.store.strong_codec_id != 0
           ? "it compresses its spills, and if that is not enough, name a larger directory with -T"
           : "name a larger directory with -T, or try --spill-codec zstd"));
}

// As uniq -c does: the count in seven columns, and a space.
void FileSort::spell_count(std::string_view record, std::string& text) const {
  const std::string_view line = schema_.without_trailer(record);
  const std::uint64_t count = line.size() < record.size() ? load<std::uint64_t>(line.end()) : 1;
  std::array<char, 20> digits;
  const std::string_view number(digits.data(),
                                std::to_chars(digits.begin(), digits.end(), count).ptr);
  text.append(7 - std::min<std::size_t>(number.size(), 7), ' ').append(number) += ' ';
  text.append(line) += inputs_.format().framing.terminator;
}

}  // namespace spillway
