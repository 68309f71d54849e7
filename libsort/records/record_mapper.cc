#include "libsort/records/record_mapper.h"

#include "libsort/records/cell_reader.h"

namespace spillway {

void RecordList::grow(std::size_t most_bytes) {
  if (most_bytes > kMaxRecordBytes + kMiB) {
    throw Error(ErrorCode::limit, "a record and its key are longer than the limit of " +
                                      in_mebibytes(kMaxRecordBytes));
  }
  bytes_.grow_to(bytes() + most_bytes + 1);
}

Mapped RecordMapper::map(const Chunk& chunk, std::size_t offset, std::size_t most,
                         RecordList& out) {
  const std::size_t size = out.size();
  for (most = std::min(most, kBatchRows);; most /= 2) {
    try {
      return map_batch(chunk, offset, most, out);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::bad_input) throw;
      if (most == 1) throw chunk.blame(error, offset);
      out.truncate(size);
    }
  }
}

}  // namespace spillway
