#include "zstd_join.h"

#include <algorithm>
#include <utility>

namespace spillway::codecs {
namespace {

// The tables of RFC 8878, section 3.1.1.3.2.
constexpr FseDistribution predefined_literal_lengths{
    6, {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1,  1,  2,  2,
        2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1}};
constexpr FseDistribution predefined_offsets{5, {1, 1, 1, 1, 1, 1, 2, 2, 2, 1,  1,  1,  1,  1, 1,
                                                 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1}};
constexpr FseDistribution predefined_match_lengths{
    6, {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,  1,  1,  1,  1,  1,  1, 1,
        1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1}};
constexpr std::array<std::uint8_t, 36> literal_length_extra_bits{
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,  0,  0,  0,  0,  1,  1,
    1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
constexpr std::array<std::uint8_t, 53> match_length_extra_bits{
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,  0,  0,  0,  0,  0,  0, 0,
    0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

constexpr unsigned offset_log = 8;
constexpr std::size_t offset_symbols = 32;
// Offset values up to this name a recent offset. The others are an offset plus this.
constexpr std::uint32_t most_recent_value = 3;

std::string_view take_front(std::string_view& bytes, std::size_t count) {
  const std::string_view front = bytes.substr(0, count);
  bytes.remove_prefix(front.size());
  return front;
}

std::size_t literals_section_bytes(std::string_view block) {
  const auto type = static_cast<unsigned>(bits_at(block, 0, 2));
  const auto size_format = static_cast<unsigned>(bits_at(block, 2, 2));
  if (type >= 2) {  // Huffman coded: the plain size, and then the stored size.
    const unsigned header_bytes = std::max(size_format, 1U) + 2;
    const unsigned size_bits = 4 * header_bytes - 2;
    return header_bytes + bits_at(block, 4 + size_bits, size_bits);
  }
  const unsigned header_bytes = size_format == 1 ? 2 : size_format == 3 ? 3 : 1;
  if (type == 1) return header_bytes + 1;  // One byte, repeated.
  const unsigned size_bit = header_bytes == 1 ? 3 : 4;
  return header_bytes + bits_at(block, size_bit, 8 * header_bytes - size_bit);
}

std::size_t take_sequence_count(std::string_view& bytes) {
  const std::size_t first = bits_at(take_front(bytes, 1), 0, 8);
  if (first < 128) return first;
  if (first < 255) return (first - 128) << 8 | bits_at(take_front(bytes, 1), 0, 8);
  return 0x7f00 + bits_at(take_front(bytes, 2), 0, 16);
}

// A bitstream is read backwards, from below its highest 1.
std::size_t end_mark_bit(std::string_view bitstream) {
  return 8 * bitstream.size() - 1 - std::countl_zero(static_cast<std::uint8_t>(bitstream.back()));
}

unsigned offset_symbol(std::uint32_t offset_value) { return 31 - std::countl_zero(offset_value); }

}  // namespace

std::optional<std::size_t> ZstdJoiner::unwrap(std::span<char> room, std::size_t begin,
                                              std::size_t end) {
  recent_offsets_ = {1, 4, 8};
  known_offsets_ = 0;
  reader_has_other_offset_code_ = false;
  std::size_t size = 0;
  while (begin < end) {
    ZstdBlockHeader header = ZstdBlockHeader::load(&room[begin]);
    std::string_view content(room.data() + begin + ZstdBlockHeader::bytes, header.content_bytes());
    begin += ZstdBlockHeader::bytes + content.size();
    if (header.type == ZstdBlockHeader::Type::compressed) {
      content = rewrite(content);
      header.size = content.size();
    }
    const std::size_t block_end = size + ZstdBlockHeader::bytes + content.size();
    if (block_end > begin) {  // It has grown into the blocks that follow.
      const std::size_t rest_bytes = end - begin;
      if (block_end + rest_bytes > room.size()) return std::nullopt;
      std::memmove(room.data() + block_end, room.data() + begin, rest_bytes);
      begin = block_end;
      end = begin + rest_bytes;
    }
    if (content.size() > ZstdBlockHeader::most_content_bytes) return std::nullopt;
    header.is_last = false;
    header.store(&room[size]);
    std::memmove(room.data() + size + ZstdBlockHeader::bytes, content.data(), content.size());
    size = block_end;
  }
  return size;
}

// Returns `content`, or what must take its place.
std::string_view ZstdJoiner::rewrite(std::string_view content) {
  if (known_offsets_ == recent_offsets_.size() && !reader_has_other_offset_code_) return content;
  const Block block = parse(content);
  if (block.sequences == 0) return content;

  const bool was_other = std::exchange(reader_has_other_offset_code_, decode_sequences(block));
  const bool repeats_lost_code = was_other && Mode(block.modes >> 4 & 3) == Mode::repeated;
  if (!reader_has_other_offset_code_ && !repeats_lost_code) return content;

  // A state of the new code takes at most a byte, and descriptions far less than the rest.
  char* const begin = rewritten_.first(content.size() + block.sequences + 1024).data();
  char* end = nullptr;
  if (reader_has_other_offset_code_) {
    end = recode_offsets(block);
  } else {
    end =
        std::ranges::copy(block.bitstream, write_tables(block, offsets_.mode, offsets_.description))
            .out;
  }
  return {begin, end};
}

void ZstdJoiner::FieldCode::read(Mode chosen, const FseDistribution& predefined,
                                 std::string_view& bytes) {
  if (chosen == Mode::repeated) return;
  const char* const begin = bytes.data();
  if (chosen == Mode::single_symbol) {
    table.log = 0;
    table.states[0] = {.symbol = static_cast<std::uint8_t>(take_front(bytes, 1)[0])};
  } else {
    table = FseTable(chosen == Mode::described ? FseDistribution::read(bytes) : predefined);
  }
  mode = chosen;
  description.assign(begin, bytes.data());
}

ZstdJoiner::Block ZstdJoiner::parse(std::string_view content) {
  std::string_view rest = content.substr(literals_section_bytes(content));
  Block block{.sequences = take_sequence_count(rest)};
  if (block.sequences == 0) return block;
  block.head = {content.data(), rest.data()};
  block.modes = static_cast<std::uint8_t>(take_front(rest, 1)[0]);
  const auto read_code = [&](FieldCode& code, unsigned shift, const FseDistribution& predefined) {
    const char* const begin = rest.data();
    code.read(Mode(block.modes >> shift & 3), predefined, rest);
    return std::string_view(begin, rest.data());
  };
  block.literal_length_description = read_code(literal_lengths_, 6, predefined_literal_lengths);
  read_code(offsets_, 4, predefined_offsets);
  block.match_length_description = read_code(match_lengths_, 2, predefined_match_lengths);
  block.bitstream = rest;
  return block;
}

// Returns true if an offset had to be spelled out. Only then are all the sequences in sequences_.
bool ZstdJoiner::decode_sequences(const Block& block) {
  const std::string_view bitstream = block.bitstream;
  std::size_t bit = end_mark_bit(bitstream);
  const auto take = [&](unsigned count) {
    bit -= count;
    return static_cast<std::uint32_t>(bits_at(bitstream, bit, count));
  };
  FseState literal_length = literal_lengths_.table.states[take(literal_lengths_.table.log)];
  FseState offset = offsets_.table.states[take(offsets_.table.log)];
  FseState match_length = match_lengths_.table.states[take(match_lengths_.table.log)];
  const auto advance = [&](FseState& state, const FieldCode& code) {
    state = code.table.states[state.base + take(state.bits)];
  };

  bool has_changed = false;
  const std::span<Sequence> sequences = sequences_.first(block.sequences);
  for (Sequence& sequence : sequences) {
    sequence.offset_value = 1U << offset.symbol | take(offset.symbol);
    if (known_offsets_ < recent_offsets_.size()) {
      has_changed |= resolve_offset(sequence.offset_value, literal_length.symbol != 0);
    } else if (!has_changed) {
      break;
    }
    const std::size_t lengths_end = bit;
    bit -= match_length_extra_bits[match_length.symbol] +
           literal_length_extra_bits[literal_length.symbol];
    const bool is_last = &sequence == &sequences.back();
    if (!is_last) {
      advance(literal_length, literal_lengths_);
      advance(match_length, match_lengths_);
    }
    sequence.length_bits = static_cast<std::uint32_t>(bit << 8 | (lengths_end - bit));
    if (!is_last) advance(offset, offsets_);
  }
  return has_changed;
}

// Moves the offset to the front of the recent ones, and returns true if it had to be spelled out.
// A reader then pushes it in front of those that it knows, and so agrees on one more.
bool ZstdJoiner::resolve_offset(std::uint32_t& offset_value, bool has_literals) {
  std::size_t slot = recent_offsets_.size();  // None.
  std::uint32_t offset = offset_value - most_recent_value;
  bool is_unknown = false;
  if (offset_value <= most_recent_value) {
    // Without literals the values shift by one, and the last means the newest offset less one.
    slot = offset_value - (has_literals ? 1 : 0);
    const bool is_one_less = slot == recent_offsets_.size();
    offset = is_one_less ? recent_offsets_[0] - 1 : recent_offsets_[slot];
    is_unknown = (is_one_less ? 0 : slot) >= known_offsets_;
  }
  if (is_unknown) offset_value = offset + most_recent_value;
  if (slot >= known_offsets_) ++known_offsets_;
  if (slot >= 2) recent_offsets_[2] = recent_offsets_[1];
  if (slot >= 1) recent_offsets_[1] = recent_offsets_[0];
  recent_offsets_[0] = offset;
  return is_unknown;
}

// Writes all that precedes the bitstream to rewritten_, and returns its end.
char* ZstdJoiner::write_tables(const Block& block, Mode offset_mode,
                               std::string_view offset_description) {
  char* out = std::ranges::copy(block.head, rewritten_.data()).out;
  *out++ = static_cast<char>((block.modes & ~0x30U) | static_cast<unsigned>(offset_mode) << 4);
  for (const std::string_view description :
       {block.literal_length_description, offset_description, block.match_length_description}) {
    out = std::ranges::copy(description, out).out;
  }
  return out;
}

// Writes the block to rewritten_ with a new code for its offsets, and returns its end.
char* ZstdJoiner::recode_offsets(const Block& block) {
  const std::span<const Sequence> sequences = sequences_.first(block.sequences);
  // A code needs two symbols, and an offset that was spelled out never has symbol 0.
  std::array<std::uint32_t, offset_symbols> frequencies{1};
  for (const Sequence& sequence : sequences) ++frequencies[offset_symbol(sequence.offset_value)];
  const FseDistribution distribution = FseDistribution::fit(frequencies, offset_log);
  std::array<char, 128> description;
  BitWriter bits(write_tables(block, Mode::described,
                              {description.data(), distribution.write(description.data())}));

  // For each symbol, exactly one of its states can lead to a given state.
  const FseTable table(distribution);
  std::array<std::array<std::uint8_t, 1 << offset_log>, offset_symbols> state_before{};
  for (unsigned state = 0; state < 1U << offset_log; ++state) {
    const FseState& entry = table.states[state];
    std::fill_n(&state_before[entry.symbol][entry.base], 1 << entry.bits,
                static_cast<std::uint8_t>(state));
  }

  const auto copy_bits = [&](std::size_t first_bit, unsigned count) {
    bits.put(bits_at(block.bitstream, first_bit, count), count);
  };
  unsigned state = 0;
  for (auto sequence = sequences.rbegin(); sequence != sequences.rend(); ++sequence) {
    const unsigned symbol = offset_symbol(sequence->offset_value);
    const unsigned next_state = std::exchange(state, state_before[symbol][state]);
    if (sequence != sequences.rbegin()) {
      bits.put(next_state - table.states[state].base, table.states[state].bits);
    }
    copy_bits(sequence->length_bits >> 8, sequence->length_bits & 0xff);
    bits.put(sequence->offset_value - (1U << symbol), symbol);
  }

  // The first states of the three codes, and the end mark.
  const std::size_t literal_state_bit = end_mark_bit(block.bitstream) - literal_lengths_.table.log;
  copy_bits(literal_state_bit - offsets_.table.log - match_lengths_.table.log,
            match_lengths_.table.log);
  bits.put(state, offset_log);
  copy_bits(literal_state_bit, literal_lengths_.table.log + 1);
  return bits.end();
}

}  // namespace spillway::codecs
