// Remembers a record of a merge, to tell whether a later one has its key.
#pragma once

#include "libsort/base/pages.h"
#include "libsort/records/schema.h"

namespace spillway {

class LastKey {
 public:
  // Borrows `schema`.
  explicit LastKey(const Schema& schema) : schema_(schema) {}

  // Slack follows the records that both are given.
  void set(std::string_view record) {
    record = schema_.without_trailer(record);
    copy_.grow_to(record.size());
    copy_with_slack(copy_.data(), record.data(), size_ = record.size());
  }
  [[nodiscard]] bool is_shared_by(std::string_view record) const {
    return copy_.data() != nullptr &&
           schema_.order.has_same_key({copy_.data(), size_}, schema_.without_trailer(record));
  }

 private:
  const Schema& schema_;
  Pages copy_;
  std::size_t size_ = 0;
};

}  // namespace spillway
