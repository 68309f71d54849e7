#include "inflater.h"

#include <algorithm>
#include <array>

namespace spillway::codecs {
namespace {

constexpr std::size_t history_bytes = 32 << 10;
constexpr std::size_t full_window_bytes = history_bytes + (128 << 10);
// One turn of the loop writes two literals and a match of 258, which is copied in whole vectors.
constexpr std::size_t window_slack_bytes = 320;
// More than the longest block header.
constexpr std::size_t lookahead_bytes = 1024;

// A table is indexed by the next `root` bits of input; longer codes go on to a subtable. An entry:
//   bits 0-7    how many bits to consume: the code, then any extra bits
//   bits 8-11   how many of those are the code; in a link, the subtable's width
//   bits 12-15  the flags below
//   bits 16-31  a literal, the base of a length or distance, or a subtable's position
using Entry = std::uint32_t;
constexpr Entry is_literal = 1 << 15;
constexpr Entry is_link = 1 << 14;
constexpr Entry is_end = 1 << 13;
constexpr Entry is_invalid = 1 << 12;

constexpr unsigned longest_code = 15;
constexpr unsigned literal_root = 11;
constexpr unsigned distance_root = 8;
constexpr unsigned length_code_root = 7;

// In a complete code every subtable serves at least two symbols.
constexpr std::size_t table_size(unsigned root, std::size_t symbols) {
  return (std::size_t{1} << root) + (symbols / 2 << (longest_code - root));
}

constexpr auto literal_meanings = [] {
  std::array<Entry, 288> meanings{};
  for (Entry byte = 0; byte < 256; ++byte) meanings[byte] = byte << 16 | is_literal;
  meanings[256] = is_end;
  for (Entry code = 0, base = 3; code < 28; ++code) {
    const Entry extra_bits = code < 8 ? 0 : code / 4 - 1;
    meanings[257 + code] = base << 16 | extra_bits;
    base += 1 << extra_bits;
  }
  meanings[285] = 258 << 16;
  meanings[286] = meanings[287] = is_invalid;
  return meanings;
}();

// Invalid symbols mean a distance of 0, which the loop's one test of distances rejects.
constexpr auto distance_meanings = [] {
  std::array<Entry, 32> meanings{};
  for (Entry code = 0, base = 1; code < 30; ++code) {
    const Entry extra_bits = code < 4 ? 0 : code / 2 - 1;
    meanings[code] = base << 16 | extra_bits;
    base += 1 << extra_bits;
  }
  return meanings;
}();

constexpr auto length_code_meanings = [] {
  std::array<Entry, 19> meanings{};
  for (Entry code = 0; code < meanings.size(); ++code) meanings[code] = code << 16;
  return meanings;
}();

unsigned reversed(unsigned code, unsigned length) {
  code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
  code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
  code = (code & 0x0f0f) << 4 | (code >> 4 & 0x0f0f);
  return ((code & 0xff) << 8 | code >> 8) >> (16 - length);
}

// Returns false unless the code is complete, or else empty or a single bit, as RFC 1951 allows.
bool build_table(std::span<const std::uint8_t> lengths, const Entry* meanings, unsigned root,
                 Entry* table) {
  std::array<unsigned, longest_code + 1> counts{};
  for (const unsigned length : lengths) ++counts[length];
  std::array<unsigned, longest_code + 1> next_codes{};
  unsigned used = 0;
  unsigned longest = 0;
  for (unsigned length = 1; length <= longest_code; ++length) {
    next_codes[length] = 2 * used;
    used = 2 * used + counts[length];
    if (counts[length] > 0) longest = length;
  }
  constexpr unsigned complete = 1 << longest_code;
  if (used > complete || (used < complete && longest > 1)) return false;

  const unsigned root_size = 1 << root;
  const unsigned width = std::max(longest, root) - root;
  if (used < complete || width > 0) std::fill_n(table, root_size, is_invalid);
  unsigned next_subtable = root_size;
  const auto spread = [](Entry* into, unsigned size, unsigned code, unsigned bits, Entry meaning) {
    for (; code < size; code += 1 << bits) into[code] = meaning + (bits << 8) + bits;
  };
  for (std::size_t symbol = 0; symbol < lengths.size(); ++symbol) {
    const unsigned length = lengths[symbol];
    if (length == 0) continue;
    const unsigned code = reversed(next_codes[length]++, length);
    if (length <= root) {
      spread(table, root_size, code, length, meanings[symbol]);
      continue;
    }
    Entry& link = table[code % root_size];
    if (link == is_invalid) {
      link = next_subtable << 16 | is_link | width << 8 | root;
      next_subtable += 1 << width;
    }
    spread(table + (link >> 16), 1 << width, code >> root, length - root, meanings[symbol]);
  }
  return true;
}

// Reads one view of the input, low bit first. After refill(), 56 bits may be consumed and all 64
// may be looked at.
class Bits {
 public:
  explicit Bits(Input& input) {
    const std::string_view view = input.peek(lookahead_bytes);
    begin_ = next_ = view.data();
    // At the end of the source the reader must run into the padding to reach the last bits.
    limit_ = view.size() < lookahead_bytes ? begin_ + view.size() + 8 : begin_ + view.size() - 32;
    refill();
    consume(input.bit());
    refill();
  }

  // While true, it is safe to refill twice.
  [[nodiscard]] bool has_more() const { return next_ <= limit_; }

  void refill() {
    word_ |= load_le<std::uint64_t>(next_) << count_;
    next_ += 7 - count_ / 8;
    count_ |= 56;
  }

  [[nodiscard]] unsigned peek(unsigned count) const {
    return static_cast<unsigned>(word_ & ((std::uint64_t{1} << count) - 1));
  }

  void consume(Entry entry) {
    word_ >>= entry & 63;
    count_ -= entry & 63;
  }

  unsigned take(unsigned count) {
    const unsigned value = peek(count);
    consume(count);
    return value;
  }

  // Consumes a code and its extra bits, and returns the base plus those.
  unsigned take_value(Entry entry) {
    return (entry >> 16) + (take(entry & 63) >> (entry >> 8 & 15));
  }

  Entry follow(Entry link, const Entry* table) {
    consume(link);
    return table[(link >> 16) + peek(link >> 8 & 15)];
  }

  // Throws if padding was consumed, so call it before trusting or blaming what was read.
  void commit(Input& input) const { input.skip_bits((next_ - begin_) * 8 - count_ - input.bit()); }

 private:
  const char* begin_;
  const char* next_;
  const char* limit_;
  std::uint64_t word_ = 0;
  unsigned count_ = 0;
};

template <std::size_t size>
void copy_vector(char* to, const char* from) {
  std::array<char, size> vector;
  std::memcpy(vector.data(), from, size);
  std::memcpy(to, vector.data(), size);
}

// May write up to 32 bytes past the match.
[[gnu::always_inline]] inline void copy_match(char* to, std::size_t distance, std::size_t length) {
  const char* const end = to + length;
  if (distance >= 16) [[likely]] {
    do {
      copy_vector<16>(to, to - distance);
      copy_vector<16>(to + 16, to + 16 - distance);
      to += 32;
    } while (to < end);
  } else if (distance == 1) {
    for (const char byte = to[-1]; to < end; to += 16) std::memset(to, byte, 16);
  } else {
    // Only the first `distance` bytes of each vector are right; the next one covers the rest.
    std::array<char, 16> pattern;
    std::memcpy(pattern.data(), to - distance, pattern.size());
    for (; to < end; to += distance) std::memcpy(to, pattern.data(), pattern.size());
  }
}

enum class Stop { paused, end_of_block, bad_code, bad_distance };

struct SymbolLoop {
  Bits bits;
  const Entry* literals;
  const Entry* distances;
  char* window;
  char* out;
};

// Works on copies, which the compiler can keep in registers although `out` may alias anything.
// Each entry is loaded before the refill or copy that precedes its use, to hide the latency.
[[gnu::always_inline]] inline Stop run_inline(SymbolLoop& loop) {
  auto [bits, literals, distances, window, out] = loop;
  Stop stop = Stop::paused;
  Entry entry = literals[bits.peek(literal_root)];
  const auto put_literal = [literals = literals](Entry literal, Bits& from, char*& to) {
    from.consume(literal);
    const Entry next = literals[from.peek(literal_root)];
    *to++ = static_cast<char>(literal >> 16);
    return next;
  };
  while (out < window + full_window_bytes && bits.has_more()) {
    if (entry & is_literal) {
      entry = put_literal(entry, bits, out);
      if (entry & is_literal) {
        entry = put_literal(entry, bits, out);
        if (entry & is_literal) {
          entry = put_literal(entry, bits, out);
          bits.refill();
          continue;
        }
      }
      bits.refill();
    }
    if (entry & (is_link | is_end | is_invalid)) [[unlikely]] {
      if (entry & is_link) entry = bits.follow(entry, literals);
      if (entry & is_literal) {
        entry = put_literal(entry, bits, out);
        bits.refill();
        continue;
      }
      if (entry & (is_end | is_invalid)) {
        bits.consume(entry);
        stop = entry & is_end ? Stop::end_of_block : Stop::bad_code;
        break;
      }
    }
    // A match takes at most 20 + 28 bits, which leaves enough to look up the next entry.
    const std::size_t length = bits.take_value(entry);
    entry = distances[bits.peek(distance_root)];
    if (entry & is_link) [[unlikely]] {
      entry = bits.follow(entry, distances);
    }
    const std::size_t distance = bits.take_value(entry);
    if (distance - 1 >= static_cast<std::size_t>(out - window)) [[unlikely]] {
      stop = Stop::bad_distance;
      break;
    }
    entry = literals[bits.peek(literal_root)];
    bits.refill();
    copy_match(out, distance, length);
    out += length;
  }
  loop.bits = bits;
  loop.out = out;
  return stop;
}

#ifdef __x86_64__
[[gnu::target("bmi2")]] Stop run_with_bmi2(SymbolLoop& loop) { return run_inline(loop); }
#endif

Stop run(SymbolLoop& loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("bmi2")) return run_with_bmi2(loop);
#endif
  return run_inline(loop);
}

// Reads the run-length coded lengths of both codes. Returns false if they make no sense.
bool read_code_lengths(Bits& bits, std::span<std::uint8_t> lengths) {
  constexpr std::array<std::uint8_t, 19> order{16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                               11, 4,  12, 3, 13, 2, 14, 1, 15};
  std::array<std::uint8_t, order.size()> code_lengths{};
  for (const std::uint8_t symbol : std::span(order).first(4 + bits.take(4))) {
    bits.refill();
    code_lengths[symbol] = static_cast<std::uint8_t>(bits.take(3));
  }
  std::array<Entry, 1 << length_code_root> table;
  if (!build_table(code_lengths, length_code_meanings.data(), length_code_root, table.data())) {
    return false;
  }
  for (std::size_t at = 0; at < lengths.size();) {
    if (!bits.has_more()) return false;
    bits.refill();
    const Entry entry = table[bits.peek(length_code_root)];
    const unsigned symbol = bits.take_value(entry);
    if (entry & is_invalid || (symbol == 16 && at == 0)) return false;
    if (symbol < 16) {
      lengths[at++] = static_cast<std::uint8_t>(symbol);
      continue;
    }
    const std::size_t repeats = symbol == 18 ? 11 + bits.take(7) : 3 + bits.take(symbol - 14);
    if (repeats > lengths.size() - at) return false;
    std::memset(&lengths[at], symbol == 16 ? lengths[at - 1] : 0, repeats);
    at += repeats;
  }
  return true;
}

}  // namespace

void Inflater::restart() {
  state_ = State::header;
  window_bytes_ = 0;
  window_.first(full_window_bytes + window_slack_bytes);
  literal_table_.first(table_size(literal_root, literal_meanings.size()));
  distance_table_.first(table_size(distance_root, distance_meanings.size()));
}

std::string_view Inflater::inflate(Input& input) {
  if (window_bytes_ >= full_window_bytes) {
    std::memcpy(window_.data(), window_.data() + window_bytes_ - history_bytes, history_bytes);
    window_bytes_ = history_bytes;
  }
  const std::size_t start = window_bytes_;
  while (window_bytes_ < full_window_bytes && !finished()) {
    if (state_ == State::header) {
      read_header(input);
    } else if (state_ == State::stored) {
      copy_stored(input);
    } else {
      decode_symbols(input);
    }
  }
  return {window_.data() + start, window_bytes_ - start};
}

void Inflater::read_header(Input& input) {
  block_bit_ = input.bit_offset();
  Bits bits(input);
  last_block_ = bits.take(1) != 0;
  const unsigned type = bits.take(2);
  bits.commit(input);
  state_ = type == 0 ? State::stored : State::coded;
  if (type == 0) {
    input.align_to_byte();
    stored_bytes_ = input.take_le<std::uint16_t>();
    if ((stored_bytes_ ^ input.take_le<std::uint16_t>()) != 0xffff) {
      input.fail("a stored DEFLATE block's length is damaged");
    }
  } else if (type == 1) {
    use_fixed_codes();
  } else if (type == 2) {
    read_codes(input);
  } else {
    input.fail("a DEFLATE block is of no known type");
  }
}

void Inflater::use_fixed_codes() {
  if (has_fixed_codes_) return;  // Tiny streams use them one after another.
  std::array<std::uint8_t, literal_meanings.size()> lengths;
  lengths.fill(8);
  std::fill(&lengths[144], &lengths[256], 9);
  std::fill(&lengths[256], &lengths[280], 7);
  build_table(lengths, literal_meanings.data(), literal_root, literal_table_.data());
  lengths.fill(5);
  build_table(std::span(lengths).first(distance_meanings.size()), distance_meanings.data(),
              distance_root, distance_table_.data());
  has_fixed_codes_ = true;
}

void Inflater::read_codes(Input& input) {
  has_fixed_codes_ = false;
  Bits bits(input);
  const std::size_t literal_count = 257 + bits.take(5);
  const std::size_t distance_count = 1 + bits.take(5);
  std::array<std::uint8_t, literal_meanings.size() + distance_meanings.size()> storage;
  const auto lengths = std::span(storage).first(literal_count + distance_count);
  const bool sound = read_code_lengths(bits, lengths) &&
                     build_table(lengths.first(literal_count), literal_meanings.data(),
                                 literal_root, literal_table_.data()) &&
                     build_table(lengths.last(distance_count), distance_meanings.data(),
                                 distance_root, distance_table_.data());
  bits.commit(input);
  if (!sound) input.fail("a DEFLATE block's Huffman codes are damaged");
}

void Inflater::copy_stored(Input& input) {
  const std::string_view bytes =
      input.take(std::min(stored_bytes_, full_window_bytes - window_bytes_));
  window_bytes_ += bytes.copy(window_.data() + window_bytes_, bytes.size());
  stored_bytes_ -= bytes.size();
  if (stored_bytes_ == 0) end_block();
}

void Inflater::decode_symbols(Input& input) {
  SymbolLoop loop{Bits(input), literal_table_.data(), distance_table_.data(), window_.data(),
                  window_.data() + window_bytes_};
  const Stop stop = run(loop);
  loop.bits.commit(input);
  window_bytes_ = loop.out - loop.window;
  if (stop == Stop::bad_code) input.fail("DEFLATE data holds an invalid code");
  if (stop == Stop::bad_distance) input.fail("DEFLATE data holds an invalid distance");
  if (stop == Stop::end_of_block) end_block();
}

}  // namespace spillway::codecs
