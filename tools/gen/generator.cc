#include "tools/gen/generator.h"

#include <vector>

namespace spillway::gen {

void generate(Generator& generator, const Limits& limits,
              const std::function<void(std::string_view)>& consume) {
  constexpr std::size_t kBlockBytes = 256 * 1024;  // Still in cache when the kernel copies it.
  if (generator.header().size() > limits.bytes) return;
  std::vector<char> block(kBlockBytes + generator.most_record_bytes());
  Cursor out(block.data());
  out.text(generator.header());

  std::uint64_t bytes_left = limits.bytes;
  std::size_t filled = generator.header().size();
  for (std::uint64_t record = 0; record < limits.records; ++record) {
    generator.write_record(out);
    const std::size_t with_record = out.position() - block.data();
    if (with_record > bytes_left) break;
    filled = with_record;
    if (filled >= kBlockBytes) {
      consume({block.data(), filled});
      bytes_left -= filled;
      filled = 0;
      out = Cursor(block.data());
    }
  }
  consume({block.data(), filled});
}

}  // namespace spillway::gen
