#include "libsort/engine/spill/exported_run.h"

#include <charconv>

#include "libsort/base/text.h"

namespace spillway {
namespace {

constexpr std::size_t kMostListBytes = 1 * kGiB;

using StretchHead = std::array<std::uint64_t, 11>;

std::string words_text(std::span<const Word> words) {
  std::string text;
  for (const Word word : words) {
    std::array<char, 2 * sizeof word> digits;
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), word, 16).ptr) += '.';
  }
  return text;
}

bool take_words(std::string_view& text, std::vector<Word>& words) {
  while (!text.empty() && text[0] != '-') {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), words.emplace_back(), 16);
    text = {end, text.end()};
    if (error != std::errc() || !consume(text, ".")) return false;
  }
  return true;
}

std::string_view payload_of(std::string_view frame, const File& file, std::uint64_t offset) {
  const FrameHeader header = verify_frame(frame, file, offset);
  return frame.substr(sizeof header, header.stored_bytes);
}

std::vector<BlockInfo> decode_index(std::string_view index, const File& file,
                                    std::uint64_t offset) {
  std::vector<BlockInfo> blocks;
  while (!index.empty()) {
    if (!blocks.emplace_back().decode(index))
      throw damaged_run(file, offset, "the index is malformed");
  }
  if (blocks.empty()) throw damaged_run(file, offset, "the index is empty");
  return blocks;
}

std::vector<BlockInfo> read_index(const File& file, const Segment& segment) {
  std::string frame(segment.index_bytes(), '\0');
  frame.resize(read_fully(plain_queue(), file, frame, segment.index_offset));
  return decode_index(payload_of(frame, file, segment.index_offset), file, segment.index_offset);
}

// Of things in the order of their first keys: those that may hold records of the range.
template <typename Thing, typename FirstKey>
std::span<const Thing> within(std::span<const Thing> things, const KeyRange& range,
                              FirstKey first_key) {
  const auto first_from = [&](const std::vector<Word>& words) {
    return std::ranges::lower_bound(things, words, {}, first_key);
  };
  const auto begin = first_from(range.lower);
  const auto end = range.upper ? first_from(*range.upper) : things.end();
  return {std::min(begin == things.begin() ? begin : begin - 1, end), end};
}

// Adds the blocks of a segment at either end of the range, with each edge by itself.
void add_blocks(const Stretch& whole, std::span<const BlockInfo> blocks, const KeyRange& range,
                bool is_last, std::vector<Stretch>& stretches) {
  const std::span<const BlockInfo> wanted = within(
      blocks, range, [](const BlockInfo& block) -> auto& { return block.first_key.words; });
  std::uint64_t offset = whole.segment.offset;
  for (const BlockInfo& block : std::span(blocks.begin(), wanted.begin()))
    offset += block.frame_bytes;
  std::shared_ptr<std::string> index;
  for (const BlockInfo& block : wanted) {
    const bool is_edge =
        block.first_key.words < range.lower || (is_last && range.upper && &block == &wanted.back());
    if (!index || is_edge || stretches.back().is_edge) {
      index = std::make_shared<std::string>();
      stretches.push_back({whole.file,
                           {.offset = offset,
                            .longest_record_bytes = whole.segment.longest_record_bytes,
                            .is_packed = whole.segment.is_packed,
                            .index = index},
                           is_edge});
    }
    Segment& part = stretches.back().segment;
    block.encode(*index);
    ++part.blocks;
    part.extent += block.extent;
    part.index_offset = part.end_offset = offset += block.frame_bytes;
  }
}

}  // namespace

std::string KeyRange::text() const {
  return words_text(lower) + (upper ? "-" + words_text(*upper) : "");
}

std::optional<KeyRange> KeyRange::parse(std::string_view text) {
  KeyRange range;
  if (!take_words(text, range.lower)) return std::nullopt;
  if (consume(text, "-") && !take_words(text, range.upper.emplace())) return std::nullopt;
  return text.empty() ? std::optional(range) : std::nullopt;
}

std::string Stretch::encode() const {
  const std::string_view index = segment.index ? *segment.index : std::string_view();
  const StretchHead head = {file,
                            segment.offset,
                            segment.index_offset,
                            segment.end_offset,
                            segment.blocks,
                            segment.longest_record_bytes,
                            segment.extent.records,
                            segment.extent.bytes,
                            segment.is_packed,
                            is_edge,
                            index.size()};
  std::string bytes(sizeof head, '\0');
  store(bytes.data(), head);
  return bytes += index;
}

Stretch Stretch::read(ByteCursor& input) {
  const auto [file, offset, index_offset, end_offset, blocks, longest, records, bytes, is_packed,
              is_edge, index_bytes] = load<StretchHead>(input.take(sizeof(StretchHead)).data());
  if (offset >= index_offset || index_offset > end_offset ||
      (end_offset - offset) % kDirectAlignment != 0)
    throw damaged_data(input.name(), input.offset(), "that is no stretch of a run");
  Stretch stretch{file,
                  {.offset = offset,
                   .index_offset = index_offset,
                   .end_offset = end_offset,
                   .blocks = static_cast<std::uint32_t>(blocks),
                   .longest_record_bytes = static_cast<std::uint32_t>(longest),
                   .extent = {records, bytes},
                   .is_packed = is_packed != 0},
                  is_edge != 0};
  if (index_bytes > 0)
    stretch.segment.index = std::make_shared<std::string>(input.take(index_bytes));
  return stretch;
}

// In the list, a segment has the first entry of its index.
std::string list_segments(SpillStore& store, std::span<const Segment> segments,
                          Workspace& workspace) {
  std::string list;
  for (const Segment& segment : segments) {
    IndexCursor cursor(store, {&segment, 1});
    cursor.next(workspace);
    const auto first = std::make_shared<std::string>();
    BlockInfo{.first_key = cursor.first_key()}.encode(*first);
    Stretch listed{segment.file->number(), segment};
    listed.segment.index = first;
    list += listed.encode();
  }
  FrameHeader header{.kind = FrameKind::index, .stored_bytes = list.size()};
  header.checksum = frame_checksum(header, 0, list);
  std::string frame(sizeof header, '\0');
  spillway::store(frame.data(), header);
  return frame += list;
}

std::vector<Stretch> find_stretches(const std::function<File(const std::string& name)>& open,
                                    const KeyRange& range) {
  using Listed = std::pair<std::vector<Word>, Stretch>;
  const File list = open(kSegmentListName);
  const std::string frame = read_small_file(list, kMostListBytes);
  ViewSource source(payload_of(frame, list, 0), list.name());
  ByteCursor input;
  input.reset(source);
  std::vector<Listed> all;
  while (!input.at_end()) {
    Stretch stretch = Stretch::read(input);
    const std::shared_ptr<const std::string> first = std::exchange(stretch.segment.index, nullptr);
    all.emplace_back(decode_index(first ? *first : "", list, 0)[0].first_key.words,
                     std::move(stretch));
  }

  std::vector<Stretch> stretches;
  const std::span<const Listed> wanted = within<Listed>(all, range, &Listed::first);
  for (const Listed& listed : wanted) {
    const auto& [first_key, whole] = listed;
    const bool is_last = &listed == &wanted.back();
    if (first_key < range.lower || (is_last && range.upper)) {
      add_blocks(whole, read_index(open(exported_file_name(whole.file)), whole.segment), range,
                 is_last, stretches);
    } else {
      stretches.push_back(whole);
    }
  }
  return stretches;
}

}  // namespace spillway
