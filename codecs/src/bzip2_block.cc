// A block is undone in four stages: Huffman codes, move-to-front with runs of zeros, the
// Burrows-Wheeler transform, and runs of four or more equal bytes.
#include "bzip2_block.h"

#include <isa-l/crc.h>
#include <algorithm>
#include <array>
#include <utility>

// The table by which old versions of bzip2, and Hadoop to this day, scramble repetitive blocks.
extern "C" const std::int32_t BZ2_rNums[512];

namespace spillway::codecs {
namespace {

constexpr std::size_t most_block_bytes = 900'000;
constexpr std::size_t most_symbols = 258;
constexpr std::size_t most_codes = 6;
constexpr unsigned longest_code = 20;
constexpr unsigned symbols_per_group = 50;
constexpr std::size_t most_group_bytes = symbols_per_group * longest_code / 8 + 16;
static_assert(most_group_bytes <= Input::padding_bytes);
constexpr std::uint32_t shortcut_spacing = 512;

[[noreturn]] void fail_damaged(const Input& input) {
  input.fail("a bzip2 block is damaged or cut short");
}

class HuffmanCode {
 public:
  struct Match {
    std::uint16_t symbol;
    std::uint16_t length;  // 0 if the bits are no code.
  };

  void read(Input& input, std::size_t symbol_count) {
    std::array<std::uint8_t, most_symbols> lengths;
    unsigned length = take_bits(input, 5);
    for (std::size_t symbol = 0; symbol < symbol_count; ++symbol) {
      for (;; length += take_bits(input, 1) ? -1 : 1) {
        if (length < 1 || length > longest_code) fail_damaged(input);
        if (!take_bits(input, 1)) break;
      }
      lengths[symbol] = static_cast<std::uint8_t>(length);
    }
    build(std::span(lengths).first(symbol_count));
  }

  // `bits` holds the input from its top bit down.
  [[nodiscard]] Match match(std::uint64_t bits) const {
    const Match quick = quick_[bits >> (64 - quick_bits)];
    if (quick.length != 0) [[likely]] {
      return quick;
    }
    for (std::uint16_t length = quick_bits + 1; length <= longest_code; ++length) {
      const auto code = static_cast<std::uint32_t>(bits >> (64 - length));
      if (code < code_ends_[length]) return {sorted_[code + rank_offsets_[length]], length};
    }
    return {};
  }

 private:
  static constexpr unsigned quick_bits = 10;

  // As in libbz2, a code with too many short lengths is no error; its surplus just never matches.
  void build(std::span<const std::uint8_t> lengths) {
    quick_.fill({});
    std::uint32_t code = 0;
    std::uint32_t rank = 0;
    for (std::uint16_t length = 1; length <= longest_code; ++length, code *= 2) {
      rank_offsets_[length] = rank - code;
      for (std::size_t at = 0; at < lengths.size() && code >> length == 0; ++at) {
        if (lengths[at] != length) continue;
        const auto symbol = static_cast<std::uint16_t>(at);
        if (length <= quick_bits) {
          const unsigned spare_bits = quick_bits - length;
          std::fill_n(&quick_[code << spare_bits], 1 << spare_bits, Match{symbol, length});
        }
        sorted_[rank++] = symbol;
        ++code;
      }
      code_ends_[length] = code;
    }
  }

  std::array<Match, 1 << quick_bits> quick_;
  std::array<std::uint32_t, longest_code + 1> code_ends_;
  std::array<std::uint32_t, longest_code + 1> rank_offsets_;
  std::array<std::uint16_t, most_symbols> sorted_;
};

class MoveToFront {
 public:
  void add(unsigned value) { values_[size_++] = static_cast<char>(value); }
  [[nodiscard]] std::size_t size() const { return size_; }

  char promote(std::size_t rank) {
    const char value = values_[rank];
    // Whole words slide up by a byte, each taking the last byte of the one before.
    std::uint64_t carry = static_cast<std::uint8_t>(value);
    char* at = values_.data();
    for (; rank >= 8; rank -= 8, at += 8) {
      const auto word = load_le<std::uint64_t>(at);
      store_le<std::uint64_t>(at, word << 8 | carry);
      carry = word >> 56;
    }
    const auto word = load_le<std::uint64_t>(at);
    const std::uint64_t kept = ~std::uint64_t{0xff} << 8 * rank;
    store_le<std::uint64_t>(at, (word & kept) | ((word << 8 | carry) & ~kept));
    return value;
  }

 private:
  std::array<char, 256> values_{};
  std::size_t size_ = 0;
};

// The first two stages, which yield the transform's last column.
class ColumnReader {
 public:
  explicit ColumnReader(Input& input) : input_(input) {
    read_alphabet();
    const std::size_t code_count = take_bits(input, 3);
    if (code_count < 2 || code_count > most_codes) fail_damaged(input);
    read_selectors(code_count);
    for (HuffmanCode& code : std::span(codes_).first(code_count)) {
      code.read(input, alphabet_.size() + 2);
    }
  }

  // Returns the size. `column` holds most_block_bytes and a vector more.
  std::size_t read(char* column) {
    const std::size_t end_symbol = alphabet_.size() + 1;
    MoveToFront alphabet = alphabet_;
    std::size_t size = 0;
    unsigned run_place = 0;
    for (const char selector : std::span(selectors_).first(selector_count_)) {
      const HuffmanCode& code = codes_[selector];
      const char* const bytes = input_.peek(most_group_bytes).data();
      std::size_t bit = input_.bit();
      for (unsigned left = symbols_per_group; left > 0; --left) {
        const auto [symbol, length] =
            code.match(load_be<std::uint64_t>(bytes + bit / 8) << bit % 8);
        bit += length;
        if (length == 0 || symbol == end_symbol) [[unlikely]] {
          input_.skip_bits(bit - input_.bit());
          if (length == 0) fail_damaged(input_);
          return size;
        }
        // Symbols 0 and 1 are the digits 1 and 2 of a count of the front byte, lowest first.
        // Runs and single bytes alternate at random, so they share one path without branches.
        const bool is_run = symbol < 2;
        const std::size_t count = is_run ? (symbol + std::size_t{1}) << run_place : 1;
        run_place = is_run ? run_place + 1 : 0;
        const char byte = alphabet.promote(is_run ? 0 : symbol - 1);
        if (count > most_block_bytes - size) fail_damaged(input_);
        std::memset(column + size, byte, 16);
        if (count > 16) std::memset(column + size, byte, count);
        size += count;
      }
      input_.skip_bits(bit - input_.bit());
    }
    fail_damaged(input_);
  }

 private:
  void read_alphabet() {
    const unsigned rows = take_bits(input_, 16);
    for (unsigned row = 0; row < 16; ++row) {
      const unsigned used = rows << row & 0x8000 ? take_bits(input_, 16) : 0;
      for (unsigned column = 0; column < 16; ++column) {
        if (used << column & 0x8000) alphabet_.add(row * 16 + column);
      }
    }
    if (alphabet_.size() == 0) fail_damaged(input_);
  }

  void read_selectors(std::size_t code_count) {
    MoveToFront codes;
    for (unsigned code = 0; code < code_count; ++code) codes.add(code);
    selector_count_ = take_bits(input_, 15);
    for (char& selector : std::span(selectors_).first(selector_count_)) {
      const std::size_t rank = std::countl_one(static_cast<std::uint8_t>(peek_bits(input_, 8)));
      if (rank >= code_count) fail_damaged(input_);
      input_.skip_bits(rank + 1);
      selector = codes.promote(rank);
    }
  }

  Input& input_;
  MoveToFront alphabet_;
  std::array<char, 1 << 15> selectors_;  // Which code each group of symbols uses.
  std::size_t selector_count_ = 0;
  std::array<HuffmanCode, most_codes> codes_;
};

void unscramble(std::span<char> text) {
  std::size_t at = BZ2_rNums[0] - 2;
  for (std::size_t step = 1; at < text.size(); at += BZ2_rNums[step++ % 512]) text[at] ^= 1;
}

// The position of the first four equal bytes that a count follows, else the size.
std::size_t find_run(std::string_view text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  std::size_t at = 0;
  for (; at + 12 <= text.size(); at += 8) {
    const auto word = [&](std::size_t shift) { return load_le<std::uint64_t>(&text[at + shift]); };
    const std::uint64_t differences =
        (word(0) ^ word(1)) | (word(0) ^ word(2)) | (word(0) ^ word(3));
    const std::uint64_t zero_bytes = (differences - ones) & ~differences & ones << 7;
    if (zero_bytes != 0) return at + std::countr_zero(zero_bytes) / 8;
  }
  for (; at + 4 < text.size(); ++at) {
    if (text.substr(at, 3) == text.substr(at + 1, 3)) return at;
  }
  return text.size();
}

}  // namespace

void Bzip2Block::decode(Input& input) {
  discard();
  const std::uint64_t offset = input.offset();
  input.peek(8);
  input.skip_bits(magic_bits);
  crc_ = take_bits(input, 32);
  const bool scrambled = take_bits(input, 1) != 0;
  const std::uint32_t first_row = take_bits(input, 24);
  const std::size_t size = ColumnReader(input).read(column_.first(most_block_bytes + 16).data());
  if (first_row >= size) fail_damaged(input);

  link_rows(column_.first(size));
  const std::span<char> text = text_.first(most_block_bytes).first(size);
  follow_links(first_row, text);
  if (scrambled) unscramble(text);
  unread_ = {text.data(), size};
  measure(input, offset);
}

void Bzip2Block::link_rows(std::span<const char> last_column) {
  // The column is full of runs, and one counter for each byte would wait on its own last store.
  // So its quarters are handled side by side, each with its own counters.
  constexpr std::size_t parts = 4;
  const std::size_t part_size = last_column.size() / parts;
  std::array<std::array<std::uint32_t, 256>, parts> rows{};
  const auto for_each_byte = [&](auto visit) {
    const auto at_index = [&](std::size_t part, std::size_t index) {
      const std::uint8_t byte = last_column[index];
      visit(rows[part][byte], static_cast<std::uint32_t>(index << 8 | byte));
    };
    for (std::size_t at = 0; at < part_size; ++at) {
      for (std::size_t part = 0; part < parts; ++part) at_index(part, part * part_size + at);
    }
    for (std::size_t at = parts * part_size; at < last_column.size(); ++at) at_index(parts - 1, at);
  };

  for_each_byte([](std::uint32_t& count, std::uint32_t /*link*/) { ++count; });
  std::uint32_t next_row = 0;
  for (std::size_t byte = 0; byte < 256; ++byte) {
    for (auto& part : rows) next_row += std::exchange(part[byte], next_row);
  }
  std::uint32_t* const links = links_.first(most_block_bytes).data();
  for_each_byte([links](std::uint32_t& row, std::uint32_t link) { links[row++] = link; });
}

// Following the links is one chain of cache misses. But it can be entered anywhere, so several
// lanes follow parts of it at once, each from one marked row to the next, and their misses overlap.
// The links are a permutation, so no row is visited twice and the lanes' text fits the column.
std::span<const Bzip2Block::Shortcut> Bzip2Block::find_shortcuts(std::uint32_t size) {
  constexpr std::uint32_t lane_count = 12;
  const std::uint32_t count = (size + shortcut_spacing - 1) / shortcut_spacing;
  if (count < lane_count) return {};
  const std::span<Shortcut> shortcuts = shortcuts_.first(count);
  std::ranges::fill(shortcuts, Shortcut{});
  const std::uint32_t* const links = links_.data();
  char* const text = column_.data();
  const std::uint32_t lane_bytes = size / lane_count;

  std::array<std::uint32_t, lane_count> rows;
  std::array<Shortcut*, lane_count> open;
  std::uint32_t started = 0;
  const auto start = [&](std::uint32_t lane, std::uint32_t text_offset) {
    rows[lane] = started * shortcut_spacing;
    open[lane] = &shortcuts[started++];
    open[lane]->text_offset = text_offset;
  };
  const auto close = [&](std::uint32_t lane, std::uint32_t text_end) {
    open[lane]->length = text_end - open[lane]->text_offset;
    open[lane]->next_row = rows[lane];
  };

  for (std::uint32_t lane = 0; lane < lane_count; ++lane) start(lane, lane * lane_bytes);
  std::uint32_t step = 0;
  for (; started + lane_count <= count && step < lane_bytes; ++step) {
    for (std::uint32_t lane = 0; lane < lane_count; ++lane) {
      const std::uint32_t at = lane * lane_bytes + step;
      const std::uint32_t link = links[rows[lane]];
      text[at] = static_cast<char>(link);
      rows[lane] = link >> 8;
      if (rows[lane] % shortcut_spacing == 0) [[unlikely]] {
        close(lane, at + 1);
        start(lane, at + 1);
      }
    }
  }
  for (std::uint32_t lane = 0; lane < lane_count; ++lane) close(lane, lane * lane_bytes + step);
  return shortcuts;
}

void Bzip2Block::follow_links(std::uint32_t row, std::span<char> text) {
  const auto shortcuts = find_shortcuts(static_cast<std::uint32_t>(text.size()));
  while (!text.empty()) {
    const std::size_t mark = row / shortcut_spacing;
    if (row % shortcut_spacing == 0 && mark < shortcuts.size() && shortcuts[mark].length > 0) {
      const std::size_t length = std::min<std::size_t>(shortcuts[mark].length, text.size());
      std::memcpy(text.data(), column_.data() + shortcuts[mark].text_offset, length);
      text = text.subspan(length);
      row = shortcuts[mark].next_row;
    } else {
      const std::uint32_t link = links_.data()[row];
      text[0] = static_cast<char>(link);
      text = text.subspan(1);
      row = link >> 8;
    }
  }
}

Bzip2Block::Stretch Bzip2Block::take_stretch(std::string_view& text) {
  const std::size_t run = find_run(text);
  if (run == text.size()) return {.literals = std::exchange(text, {})};
  const Stretch stretch{text.substr(0, run + 4), static_cast<std::uint8_t>(text[run + 4]),
                        text[run]};
  text.remove_prefix(run + 5);
  return stretch;
}

void Bzip2Block::measure(Input& input, std::uint64_t offset) {
  const std::string_view text = unread_;
  std::array<char, 4096> part;
  std::uint32_t crc = 0;
  plain_bytes_ = 0;
  for (std::span<char> room = part; read(room); room = part) {
    const std::size_t count = part.size() - room.size();
    crc = crc32_ieee(crc, reinterpret_cast<const unsigned char*>(part.data()), count);
    plain_bytes_ += count;
  }
  if (crc != crc_) fail_at(input.name(), offset, "a bzip2 block fails its checksum");
  unread_ = text;
}

bool Bzip2Block::read(std::span<char>& room) {
  const std::size_t room_bytes = room.size();
  while (!room.empty()) {
    if (stretch_.literals.empty() && stretch_.repeats == 0) {
      if (unread_.empty()) break;
      stretch_ = take_stretch(unread_);
    }
    const std::size_t literals = stretch_.literals.copy(room.data(), room.size());
    const std::size_t repeats = std::min(stretch_.repeats, room.size() - literals);
    std::memset(room.data() + literals, stretch_.repeated, repeats);
    stretch_.literals.remove_prefix(literals);
    stretch_.repeats -= repeats;
    room = room.subspan(literals + repeats);
  }
  return room.size() < room_bytes;
}

}  // namespace spillway::codecs
