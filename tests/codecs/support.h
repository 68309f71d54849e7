// Sample data, and one-call forms of the codec interfaces.
#pragma once

#include <spillway/codec_split.h>

#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

namespace spillway::test {

// A codec in one framing.
struct Format {
  std::string label;
  const Codec* codec;
  Framing framing = Framing::hadoop;
  bool has_checksums = true;
  bool has_end_marker = true;  // Without one, a cut between blocks leaves a valid stream.
};

inline std::ostream& operator<<(std::ostream& out, const Format& format) {
  return out << format.label;
}

bool is_built(const Codec& codec);
std::vector<Format> built_formats();

// Lines of words, ended by a mix of LF, CRLF and CR if asked.
std::string sample_text(std::size_t bytes, std::uint32_t seed, bool mixed_endings = false);
std::string random_bytes(std::size_t bytes, std::uint32_t seed);
// Text, noise, skewed bytes, runs and short periods, to reach every path of a decoder.
std::string varied_bytes(std::size_t bytes, std::uint32_t seed);

std::string encode(const Codec& codec, std::string_view plain, const EncoderOptions& options = {});
// Takes turns between two encoders, as threads would.
std::string encode_pieces(const Codec& codec, std::string_view plain, std::size_t piece_bytes,
                          const EncoderOptions& options = {});

std::string decode(Decoder& decoder, std::string_view stored, std::size_t read_bytes = 100'000);
std::string decode(const Codec& codec, std::string_view stored, const DecoderOptions& options = {});
std::string read_range(RangeDecoder& decoder, std::uint64_t start, std::uint64_t end,
                       std::size_t read_bytes = 5000);
std::vector<StoredBlock> blocks_of(const Codec& codec, std::string_view stored);

// The message of the Error that `action` throws. Empty if it throws none, or one of another code.
std::string error_of(ErrorCode code, const std::function<void()>& action);

class MemoryFile final : public RandomSource {
 public:
  explicit MemoryFile(std::string bytes) : bytes_(std::move(bytes)) {}

  [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }
  void read_at(std::uint64_t offset, std::span<char> room) const override;
  [[nodiscard]] std::string_view name() const override { return "sample"; }
  [[nodiscard]] std::size_t read_count() const { return read_count_; }

 private:
  std::string bytes_;
  mutable std::size_t read_count_ = 0;
};

}  // namespace spillway::test
