#include "libsort/query/operators/row_spool.h"

#include "libsort/io/io.h"
#include "libsort/io/temp_directories.h"

namespace spillway {

void RowSpool::append(std::string_view row) {
  if (used_ >= kMemoryBytes / 2) write_block();
  block_.grow_to(used_ + sizeof(Size) + row.size());
  store(block_.data() + used_, static_cast<Size>(row.size()));
  used_ = copy_exactly(block_.data() + used_ + sizeof(Size), row) - block_.data();
}

void RowSpool::write_block() {
  if (file_.fd() < 0) file_ = create_temp_file(directory_);
  std::array<char, sizeof(Size)> size;
  store(size.data(), static_cast<Size>(used_));
  write_fully(plain_queue(), file_, {size.data(), size.size()}, file_bytes_);
  write_fully(plain_queue(), file_, {block_.data(), used_}, file_bytes_ + size.size());
  file_bytes_ += size.size() + std::exchange(used_, 0);
}

std::string_view RowSpool::read_block(std::uint64_t& offset) {
  const auto read = [&](std::size_t size) {
    block_.grow_to(size);
    if (read_fully(plain_queue(), file_, {block_.data(), size}, offset) < size)
      throw shrank_error(file_, offset);
    offset += size;
    return std::string_view(block_.data(), size);
  };
  return read(load<Size>(read(sizeof(Size)).data()));
}

}  // namespace spillway
