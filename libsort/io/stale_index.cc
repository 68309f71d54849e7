#include "libsort/io/stale_index.h"

#include <endian.h>
#include <unistd.h>

#include "libsort/io/io.h"

namespace spillway {
namespace {

constexpr std::uint64_t kNumberBytes = 8;

std::uint64_t number_at(const File& index, std::uint64_t offset) {
  std::uint64_t big_endian = 0;
  read_fully(plain_queue(), index, {reinterpret_cast<char*>(&big_endian), kNumberBytes}, offset);
  return be64toh(big_endian);
}

// Each segment has an offset, a plain size and a stored size. A checksum follows the last.
bool is_ifile_index(const File& index, std::uint64_t size, std::uint64_t data_bytes) {
  return size > 3 * kNumberBytes && size % (3 * kNumberBytes) == kNumberBytes &&
         number_at(index, 0) == 0 &&
         number_at(index, size - 4 * kNumberBytes) + number_at(index, size - 2 * kNumberBytes) ==
             data_bytes;
}

// It lists the offsets of the blocks, the first of which follows a short header.
bool is_lzop_index(const File& index, std::uint64_t size, const std::string& path) {
  constexpr std::uint64_t kMostHeaderBytes = 512;
  return path.ends_with(".lzo") && size % kNumberBytes == 0 &&
         number_at(index, 0) < kMostHeaderBytes;
}

}  // namespace

std::optional<std::string> index_that_describes(const std::string& path) {
  std::string name = path + ".index";
  struct stat status {};
  struct stat data {};
  if (stat(name.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      stat(path.c_str(), &data) != 0 || access(name.c_str(), R_OK) != 0) {
    return std::nullopt;
  }
  const File index = File::open_input(name);
  if (is_lzop_index(index, status.st_size, path) ||
      is_ifile_index(index, status.st_size, data.st_size)) {
    return name;
  }
  return std::nullopt;
}

}  // namespace spillway
