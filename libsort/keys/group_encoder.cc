#include "libsort/keys/group_encoder.h"

#include <spillway/error.h>

namespace spillway {

GroupEncoder::GroupEncoder(const WordOrder& order)
    : order_(order),
      row_words_(order.max_encoded_words()),
      capacity_(std::clamp<std::size_t>(kLocalWords / row_words_, 1, kMaxGroupRecords)),
      long_row_(row_words_ > kLocalWords ? row_words_ : 0),
      rows_(long_row_.empty() ? local_rows_.data() : long_row_.data()) {}

[[gnu::noinline]] void GroupEncoder::encode_first(std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) ends_[i] = rows_ + i * row_words_;
  order_.encode_group({records_.data(), count}, ends_.data());
}

}  // namespace spillway
