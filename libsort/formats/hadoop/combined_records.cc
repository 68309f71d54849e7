#include "libsort/formats/hadoop/combined_records.h"

#include "libsort/base/errors.h"
#include "libsort/engine/buffer/batch.h"

namespace spillway {

void CombinedRecords::add(const Record& record) {
  const std::size_t size = layout_.record_bytes(record.key, record.value);
  if (size > kMaxRecordBytes) {
    throw Error(ErrorCode::limit, "the combiner made a record over the limit of 2 GiB");
  }
  Place& place = places_[count_ % 2];
  place.bytes.grow_to(size);
  layout_.write(place.bytes.data(), record.key, record.value);
  layout_.set_partition(place.bytes.data(), record.partition);
  const Keyed keyed = place.encode({place.bytes.data(), size});
  if (count_++ > 0 && order_.compare(previous_, keyed).sign > 0) throw disorder(record.key);
  previous_ = keyed;
  write_(keyed.record);
}

Error CombinedRecords::disorder(std::string_view key) const {
  const auto shown = [&](std::string_view bare) {
    std::string scratch;
    return in_quotes(key_type_.print(bare, scratch));
  };
  return {ErrorCode::user_code, "the combiner emitted the key " + shown(key) + " after " +
                                    shown(layout_.key(previous_.record)) +
                                    "; a combiner must keep its keys, and their order"};
}

}  // namespace spillway
