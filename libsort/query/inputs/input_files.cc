#include "libsort/query/inputs/input_files.h"

#include <numeric>

#include "libsort/base/errors.h"
#include "libsort/io/decoded_pieces.h"
#include "libsort/io/direct_pieces.h"
#include "libsort/io/signatures.h"
#include "libsort/query/inputs/input_view.h"
#include "libsort/query/inputs/input_windows.h"

namespace spillway {
namespace {

// 0 if the file cannot be read twice.
std::size_t first_line_bytes(const InputFile& input, char terminator) {
  if (!input.size_bytes || input.codec || input.view || input.path == "-") return 0;
  const File file = input.open();
  std::array<char, 4 * kKiB> buffer;
  for (std::size_t offset = 0;; offset += buffer.size()) {
    const std::string_view bytes(buffer.data(), read_fully(plain_queue(), file, buffer, offset));
    const std::size_t end = std::min(bytes.find(terminator), bytes.size());
    if (end < buffer.size() || offset > kMaxRecordBytes) return offset + end;
  }
}

}  // namespace

void add_demands(const std::vector<InputFile>& files, Demands& demands) {
  // The lists that name an input. A merge also keeps each one's place in its plan.
  const std::size_t listed_bytes = demands.files_to_merge > 0 ? 320 : 160;
  demands.window = find_largest_window(files);
  demands.input_is_at_rest = true;
  const auto is_beside_first = [&](const InputFile& file) {
    return file.size_bytes && file.device == files[0].device;
  };
  if (!files.empty() && std::ranges::all_of(files, is_beside_first))
    demands.input_device = files[0].device;
  for (const InputFile& file : files) {
    demands.input_is_at_rest &= file.size_bytes.has_value();
    demands.reserved_bytes += listed_bytes + 2 * file.path.size();
    demands.compressed_inputs += file.codec ? 1 : 0;
    auto& codecs = demands.input_codecs;
    if (file.codec && std::find(codecs.begin(), codecs.end(), file.codec) == codecs.end()) {
      codecs.push_back(file.codec);
    }
  }
}

InputSet::InputSet(Context& context, std::span<const InputFile> files, const RecordOptions& options,
                   Use use, const WaitObserver& on_wait, std::size_t first_file)
    : context_(context),
      files_(files),
      first_file_(first_file),
      options_(options),
      use_(use),
      on_wait_(on_wait),
      layout_(context.plan.pieces),
      // A sort reads one pipe at a time, whose decoder has the room that is kept for long records.
      late_decoder_bytes_(context.plan.collector.long_record_bytes) {
  if (use == Use::one_each) {
    const std::size_t share = context.plan.budget_bytes / (8 * files.size());
    layout_ = {4 * kKiB, std::clamp(std::bit_floor(share), 16 * kKiB, 128 * kKiB)};
    const std::size_t pipes = std::ranges::count_if(files, &InputFile::awaits_signature);
    late_decoder_share_ = 4 * std::max<std::size_t>(pipes, 1);
    late_decoder_bytes_ = context.plan.budget_bytes / late_decoder_share_;
  }
  queues_.push_back(context.io().open_queue());
  if (const InputView* const view = this->view(); view != nullptr && view->table) {
    header_.add_rows(view->header, input_name(files[0].path));
    header_.set_footer(0, view->footer);
  }
}

void InputSet::set_format(const InputFormat& format) {
  format_ = format;
  if (use_ == Use::one_each && options_.checks_merged_order())
    format_.disorder_remedy = "leave out -m, which needs sorted inputs";
}

RecordReader& InputSet::first() {
  if (use_ == Use::sort) {
    previewed_ = make_reader(all_files(), *queues_[0], context_.plan.decoding_bytes, header_);
    return *previewed_;
  }
  for (std::size_t file = 0; file < files_.size(); ++file) {
    previewed_ = open(file);
    previewed_file_ = file;
    if (!previewed_->preview().empty()) break;
  }
  return *previewed_;
}

// How much it shows depends only on the files, so that a sort is bound alike in any memory.
bool InputSet::for_each_start(const std::function<bool(std::string_view records)>& visit) {
  constexpr std::size_t kMostBytesOfAll = 16 * kMiB;
  bool is_whole = true;
  bool goes_on = true;
  const auto show = [&](RecordReader& reader, std::size_t bytes) {
    const std::string_view start = reader.preview(bytes + 1);
    std::string records(start.substr(0, bytes));
    is_whole &= start.size() <= bytes;
    if (records.ends_with(kEndOfFileMark)) records.pop_back();
    if (start.size() <= bytes) {
      records.resize(reader.without_footer(records).size());
      records += format_.framing.terminator;
    }
    records.reserve(records.size() + kSlackBytes);
    goes_on = visit(records);
  };
  show(previewed_ ? *previewed_ : first(), kPreviewBytes);
  for (std::size_t file = 1; file < files_.size() && goes_on; ++file) {
    if (!files_[file].size_bytes || files_[file].path == "-") {
      is_whole = false;
      continue;
    }
    Header header;
    const std::shared_ptr<RecordReader> reader = make_reader({file}, *queues_[0], 0, header);
    reader->read_header();
    show(*reader, std::clamp(kMostBytesOfAll / files_.size(), 4 * kKiB, kPreviewBytes));
  }
  return is_whole && goes_on;
}

std::vector<std::size_t> InputSet::all_files() const {
  std::vector<std::size_t> files(files_.size());
  std::iota(files.begin(), files.end(), 0);
  return files;
}

std::shared_ptr<RecordReader> InputSet::make_reader(std::vector<std::size_t> files, IoQueue& queue,
                                                    std::size_t decoding_bytes, Header& header) {
  const std::size_t first_file = first_file_ + (files.empty() ? 0 : files[0]);
  std::vector<std::string_view> paths;
  paths.reserve(files.size());
  std::vector<const InputPart*> parts;
  for (const std::size_t file : files) {
    paths.push_back(files_[file].path);
    if (files_[file].part != nullptr) parts.push_back(files_[file].part);
  }
  auto open_file = [this, files = std::move(files), &queue, decoding_bytes](std::size_t index) {
    const InputFile& file = files_[files[index]];
    const auto open_stored = [this, &file, &queue, decoding_bytes] {
      return file.size_bytes ? open_regular(file, queue, decoding_bytes) : open_stream(file);
    };
    if (file.view == nullptr || !file.view->open) return open_stored();
    return std::unique_ptr<PieceSource>(std::make_unique<DecodedPieces>(
        file.view->open({file.part != nullptr ? file.part->file : files[index], file.path,
                         open_stored, layout_, context_.team, file.part}),
        layout_));
  };
  auto reader = std::make_shared<RecordReader>(std::move(paths), std::move(open_file), layout_,
                                               format_, header, first_file);
  reader->read_parts(std::move(parts));
  return reader;
}

std::unique_ptr<PieceSource> InputSet::open_part(const InputFile& file, IoQueue& queue,
                                                 std::size_t decoding_bytes) {
  const Plan& plan = context_.plan;
  const InputCut begin = file.part->begin;
  const InputCut end = file.part->end.value_or(InputCut{UINT64_MAX});
  if (file.codec != nullptr) {
    return std::make_unique<DecodedPieces>(
        open_decoded(std::string(file.path), *file.codec,
                     {plan.decoder_options(*file.codec), &context_.team, decoding_bytes},
                     {begin.stored, end.stored, begin.plain, end.plain}, file.part->decoded),
        layout_);
  }
  auto pieces =
      std::make_unique<ReadAhead>(queue, open_unshrunk(file), layout_, plan.settings.io_depth);
  pieces->skip(begin.stored + begin.plain);
  pieces->end_at(end.stored + end.plain);
  return pieces;
}

std::unique_ptr<PieceSource> InputSet::open_regular(const InputFile& file, IoQueue& queue,
                                                    std::size_t decoding_bytes) {
  const Plan& plan = context_.plan;
  if (file.part != nullptr && !file.part->is_whole()) return open_part(file, queue, decoding_bytes);
  File opened = open_unshrunk(file);
  if (file.codec == nullptr) {
    if (plan.direct_read_depth > 0 && file.path != "-" && context_.host.io == nullptr &&
        DirectPieces::try_to_bypass_cache(opened, layout_)) {
      return std::make_unique<DirectPieces>(queue, std::move(opened), layout_,
                                            plan.direct_read_depth,
                                            context_.meter.storage.direct_input_bytes);
    }
    return std::make_unique<ReadAhead>(queue, std::move(opened), layout_, plan.settings.io_depth);
  }
  opened = {};
  return pieces_of(
      open_decoded(queue, std::string(file.path), *file.codec,
                   {plan.decoder_options(*file.codec), &context_.team, decoding_bytes}),
      *file.codec, kWindowShare);
}

// With the widest window that late_decoder_bytes_ can hold.
std::unique_ptr<Decoder> InputSet::make_late_decoder(const Codec& codec,
                                                     const PeekedSource& stored) const {
  const std::string remedy = "decompress it before the pipe, or raise the " + memory_budget();
  for (std::size_t window = std::bit_floor(late_decoder_bytes_); window > 0; window /= 2) {
    std::unique_ptr<Decoder> decoder = make_decoder(codec, {window, remedy});
    if (decoder->memory_bytes() <= late_decoder_bytes_) return decoder;
  }
  ViewSource head(stored.head(), stored.name());
  const std::uint64_t window_bytes =
      std::max<std::uint64_t>(largest_window_bytes(codec, head), 4 * kMiB);
  throw Error(
      ErrorCode::limit,
      std::string(stored.name()) + " is compressed with " + std::string(codec.name) +
          ", and there is no memory left to decode it; " + remedy + " to " +
          in_mebibytes(memory_for_window(context_.plan, codec, window_bytes, late_decoder_share_)));
}

std::unique_ptr<PieceSource> InputSet::open_stream(const InputFile& file) {
  std::shared_ptr<ByteSource> stored = file.peeked;
  if (!stored) stored = std::make_shared<StreamSource>(std::string(file.path), on_wait_);
  const Codec* codec = file.codec;
  std::unique_ptr<Decoder> decoder;
  if (file.awaits_signature) {
    auto peeked = std::make_shared<PeekedSource>(std::move(stored), kHeadBytes);
    codec = choose_input_codec(file.path, peeked->head(), options_);
    if (codec != nullptr && codec != file.codec) decoder = make_late_decoder(*codec, *peeked);
    stored = std::move(peeked);
  }
  if (codec == nullptr) return std::make_unique<DecodedPieces>(std::move(stored), layout_);
  if (!decoder) {
    DecoderOptions options = context_.plan.decoder_options(*codec);
    if (use_ == Use::sort) {
      options.threads = context_.plan.threads;
      options.threading_bytes = context_.plan.decoding_bytes;
    }
    decoder = make_decoder(*codec, options);
  }
  return pieces_of(std::make_shared<DecodingSource>(std::move(stored), std::move(decoder)), *codec,
                   codec == file.codec ? kWindowShare : late_decoder_share_);
}

std::unique_ptr<PieceSource> InputSet::pieces_of(std::shared_ptr<ByteSource> decoded,
                                                 const Codec& codec,
                                                 std::size_t budget_share) const {
  decoded = with_budget_advice(std::move(decoded), codec, context_.plan, budget_share);
  if (refuses_binary_input(options_)) {
    auto peeked = std::make_shared<PeekedSource>(std::move(decoded), kHeadBytes);
    refuse_binary_contents(peeked->name(), codec, peeked->head(), options_.terminator);
    decoded = std::move(peeked);
  }
  return std::make_unique<DecodedPieces>(std::move(decoded), layout_);
}

void InputSet::read_later_headers() {
  for (std::size_t file = previewed_ ? previewed_->opened_inputs() : 0; file < files_.size();
       ++file)
    make_reader({file}, *queues_[0], 0, header_)->read_header();
}

void InputSet::read_again(const std::function<bool(const Chunk&)>& visit) {
  Header header;
  const std::shared_ptr<RecordReader> reader = make_reader(all_files(), *queues_[0], 0, header);
  for (Chunk chunk; reader->next(chunk, SIZE_MAX) && visit(chunk);) {
  }
}

std::vector<std::shared_ptr<RecordReader>> InputSet::open_all(const Order& order) {
  if (previewed_) return {std::move(previewed_)};
  const Plan& plan = context_.plan;
  const auto is_serial = [](const InputFile& file) {
    return file.codec && !file.codec->splittable;
  };
  const std::size_t bytes_per_reader = plan.decoder_bytes + plan.reader_bytes(layout_);
  std::size_t count = std::min<std::size_t>(
      {static_cast<std::size_t>(std::count_if(files_.begin(), files_.end(), is_serial)),
       plan.threads, plan.decoding_bytes / bytes_per_reader, plan.spare_descriptors / 2});
  if (!order.is_total() || options_.needs_preview() || format_.tells_positions ||
      context_.run_log != nullptr || count == 0)
    count = 1;

  // Each file goes to the reader with the least so far. Pipes stay in order on the first.
  std::vector<std::vector<std::size_t>> files_by_reader(count);
  std::vector<std::uint64_t> loads(count);
  for (std::size_t file = 0; file < files_.size(); ++file) {
    const bool may_move = files_[file].size_bytes && files_[file].path != "-";
    const auto reader = may_move ? std::min_element(loads.begin(), loads.end()) - loads.begin() : 0;
    files_by_reader[reader].push_back(file);
    loads[reader] += files_[file].size_bytes.value_or(0);
  }
  while (queues_.size() < count) queues_.push_back(context_.io().open_queue());
  std::vector<std::shared_ptr<RecordReader>> readers;
  for (std::size_t reader = 0; reader < count; ++reader) {
    readers.push_back(make_reader(std::move(files_by_reader[reader]), *queues_[reader],
                                  plan.decoding_bytes / count, header_));
  }
  return readers;
}

std::shared_ptr<RecordReader> InputSet::open(std::size_t file) {
  if (previewed_ && file == previewed_file_) return std::move(previewed_);
  // Any thread may read from it, and a ring for each file would take as many descriptors again.
  IoQueue& queue = context_.host.io == nullptr ? plain_queue()
                                               : *queues_.emplace_back(context_.io().open_queue());
  return make_reader({file}, queue, 0, header_);
}

bool InputSet::is_seekable(std::size_t file) const {
  const InputFile& input = files_[file];
  if (options_.checks_merged_order() || !input.size_bytes || input.codec || input.path == "-")
    return false;
  const RecordFraming& framing = format_.framing;
  const std::uint64_t size = *input.size_bytes;
  if (framing.record_bytes != 0 && size % framing.record_bytes != 0) return false;
  const std::size_t first_bytes = framing.record_bytes != 0
                                      ? framing.record_bytes
                                      : first_line_bytes(input, framing.terminator);
  // A file under /proc or /sys does not end where its size says.
  std::array<char, 2> tail;
  return first_bytes <= 16 * kKiB && read_fully(plain_queue(), input.open(), tail,
                                                minus(size, 1)) == std::min<std::uint64_t>(size, 1);
}

std::size_t InputSet::reader_bytes(std::size_t file) const {
  // The reader and the window hold two lines each, and the first says what to expect.
  const bool is_tight = files_.size() * kMiB > context_.plan.budget_bytes / 16;
  const std::size_t line_bytes = format_.framing.record_bytes != 0 ? format_.framing.record_bytes
                                 : is_tight
                                     ? first_line_bytes(files_[file], format_.framing.terminator)
                                     : 0;
  return context_.plan.reader_bytes(layout_) + layout_.buffer_bytes() + 4 * line_bytes +
         (files_[file].codec ? context_.plan.decoder_bytes : 0) +
         (view() != nullptr ? view()->memory_bytes : 0) +
         (files_[file].awaits_signature ? late_decoder_bytes_ : 0);
}

}  // namespace spillway
