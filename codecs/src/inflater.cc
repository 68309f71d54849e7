#include "inflater.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>

namespace spillway::codecs {

static_assert(sizeof(inflate_state) <= Inflater::memory_bytes);

void Inflater::restart() { isal_inflate_init(state_.first(1).data()); }

bool Inflater::finished() const { return state_.data()->block_state == ISAL_BLOCK_FINISH; }

// The library takes up to eight bytes ahead of what it has decoded, and those may lie beyond the
// stream's end. So the input stays before them until they are used.
std::string_view Inflater::inflate(Input& input, std::span<char> room) {
  inflate_state& state = *state_.data();
  const auto bytes_ahead = [&] {
    return static_cast<std::size_t>(std::max(state.read_in_length, 0) / 8);
  };
  const std::size_t taken = bytes_ahead();
  const std::string_view stored = input.peek(taken + 1).substr(0, INT32_MAX);
  room = room.first(std::min<std::size_t>(room.size(), INT32_MAX));
  state.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(stored.data() + taken));
  state.avail_in = static_cast<std::uint32_t>(stored.size() - taken);
  state.next_out = reinterpret_cast<std::uint8_t*>(room.data());
  state.avail_out = static_cast<std::uint32_t>(room.size());

  const int status = isal_inflate(&state);
  input.skip(stored.size() - state.avail_in -
             std::min(bytes_ahead(), stored.size() - state.avail_in));
  if (status == ISAL_INVALID_BLOCK) input.fail("a DEFLATE block's header is damaged");
  if (status == ISAL_INVALID_LOOKBACK) input.fail("DEFLATE data holds an invalid distance");
  if (status < 0) input.fail("DEFLATE data holds an invalid code");
  const std::size_t size = room.size() - state.avail_out;
  if (size == 0 && stored.size() == taken && !finished()) input.fail_truncated();
  return {room.data(), size};
}

}  // namespace spillway::codecs
