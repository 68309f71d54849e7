#include "libsort/sort/file_sort.h"

#include <charconv>

#include "libsort/base/errors.h"
#include "libsort/format/file_input.h"
#include "libsort/keys/explain.h"

namespace spillway {
namespace {

bool is_plain(const InputFile& file) { return file.size_bytes && !file.codec; }

std::uint64_t known_bytes(const std::vector<InputFile>& files) {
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

Plan plan_sort(const SortRequest& request, const std::vector<InputFile>& files) {
  Demands demands{.reserved_bytes = request.reserved_bytes,
                  .limit = request.limit,
                  .input_bytes = plain_bytes(files),
                  .files_to_merge = request.merge_only ? files.size() : 0,
                  .runs_program = request.hooks.compress_program.has_value()};
  add_demands(files, demands);
  Plan plan = make_plan(request.settings, demands);
  const std::size_t needed = output_thread_bytes(plan, request.output_codec) + plan.codec_bytes;
  if (request.output_codec.compresses() && needed > plan.budget_bytes / 5 * 4) {
    throw Error(ErrorCode::invalid_argument,
                "compressing the output at this level needs a memory budget (-S) of about " +
                    in_mebibytes(needed / 4 * 5 + demands.reserved_bytes + 4 * kMiB) +
                    "; raise the budget or lower the level");
  }
  return plan;
}

FileSort::FileSort(const SortRequest& request, const std::vector<InputFile>& files, Plan plan)
    : request_(request),
      files_(files),
      context_(std::move(plan), request.hooks),
      inputs_(context_, files, request.records,
              request.merge_only ? InputSet::Use::one_each : InputSet::Use::sort),
      schema_{inputs_.order(), request.count && !request.records.unique ? kCountBytes : 0},
      combiner_(combiner_for(request, inputs_.order())),
      engine_(context_, {schema_, combiner_.get(), request.limit}) {}

void FileSort::take_input(bool overwrites_input) {
  if (request_.merge_only) {
    add_sorted(files_);
    if (overwrites_input) engine_.read_inputs_first();
  } else {
    warn_of_full_disk(known_bytes(files_));
    collect(plain_bytes(files_));
  }
  engine_.finish(output_thread_bytes(context_.plan, request_.output_codec));
}

Stats FileSort::write(OutputFile& output) {
  const RecordFraming& framing = inputs_.format().framing;
  OutputFormat format{.header = inputs_.header(), .codec = request_.output_codec};
  if (framing.record_bytes == 0) format.terminator = framing.terminator;
  if (request_.count) format.decorate = std::bind_front(&FileSort::spell_count, this);
  if (request_.underline_keys) {
    format.decorate =
        std::bind_front(&KeyUnderliner::annotate, KeyUnderliner(request_.records.ordering));
  }
  const std::uint64_t size = engine_.write(format, output);
  // With no other thread left, no signal can be taken in the middle of the commit.
  context_.team.stop();
  context_.meter.begin_phase("commit", 0);
  output.commit(size);
  context_.meter.end_phase();
  return engine_.stats();
}

void FileSort::add_sorted(const std::vector<InputFile>& files) {
  for (std::size_t file = 0; file < files.size(); ++file) {
    engine_.add_sorted(std::make_unique<FileInput>(
        schema_, [this, file] { return inputs_.open(file); }, files[file].size_bytes.value_or(0),
        inputs_.reader_bytes(file), context_.meter));
  }
}

void FileSort::collect(std::uint64_t input_bytes) {
  context_.meter.begin_phase("collect", input_bytes);
  const std::vector<std::shared_ptr<RecordReader>> owned = inputs_.open_all();
  std::vector<RecordReader*> readers;
  readers.reserve(owned.size());
  for (const auto& reader : owned) readers.push_back(reader.get());
  engine_.collector().read(readers, input_bytes);
}

void FileSort::warn_of_full_disk(std::uint64_t input_bytes) const {
  const Plan& plan = context_.plan;
  const bool may_shrink = combiner_ || request_.limit != UINT64_MAX || plan.run.codec_id != 0;
  if (may_shrink || input_bytes <= plan.collector.ring_bytes || !request_.hooks.warn) return;
  const std::uint64_t needed = input_bytes - plan.collector.ring_bytes;
  const std::vector<std::string>& directories = plan.settings.temp_directories;
  const std::optional<std::uint64_t> free = free_space_bytes(directories);
  if (!free || *free >= needed) return;
  request_.hooks.warn("this sort may need " + in_mebibytes(needed) + " of temporary space, but " +
                      (directories.size() == 1 ? in_quotes(directories[0]) + " has"
                                               : "its directories, used in turn, have") +
                      " only " + in_mebibytes(*free) +
                      " free; name a larger directory with -T, or try --spill-codec zstd");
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
