// How a record carries a key that would cost more to build again than to read.
//
//   key_first      key | payload | [group bytes] | key bytes       Its bytes are its order.
//   payload_first  payload | key | [group bytes] | payload bytes   Its parts need comparators.
//
// The sizes take four bytes each. A group is the start of the key, where that is not all of it.
#pragma once

#include <string_view>

#include "libsort/base/bytes.h"

namespace spillway {

struct KeyedLayout {
  enum class Form { no_key, key_first, payload_first };

  Form form = Form::no_key;
  bool has_group = false;

  [[nodiscard]] std::size_t overhead_bytes() const {
    return form == Form::no_key ? 0 : (has_group ? 2 : 1) * sizeof(Size);
  }

  // Slack follows the key, the payload and the record. Returns the record's end.
  char* write(char* out, std::string_view key, std::size_t group_bytes,
              std::string_view payload) const {
    const std::string_view front = form == Form::key_first ? key : payload;
    const std::string_view back = form == Form::key_first ? payload : key;
    copy_with_slack(out, front.data(), front.size());
    out += front.size();
    if (form == Form::no_key) return out;
    copy_with_slack(out, back.data(), back.size());
    out += back.size();
    store(out, static_cast<Size>(group_bytes));
    out += has_group ? sizeof(Size) : 0;
    store(out, static_cast<Size>(front.size()));
    return out + sizeof(Size);
  }

  // These take a record without its trailer.
  [[nodiscard]] std::string_view key(std::string_view record) const {
    return form == Form::key_first ? front(record)
           : form == Form::no_key  ? record.substr(0, 0)
                                   : back(record);
  }
  [[nodiscard]] std::string_view payload(std::string_view record) const {
    return form == Form::key_first ? back(record) : form == Form::no_key ? record : front(record);
  }
  [[nodiscard]] std::string_view group(std::string_view record) const {
    const std::string_view all = key(record);
    return {all.data(), has_group ? load<Size>(record.end() - 2 * sizeof(Size)) : all.size()};
  }

 private:
  using Size = std::uint32_t;

  static std::string_view front(std::string_view record) {
    return {record.data(), load<Size>(record.end() - sizeof(Size))};
  }
  [[nodiscard]] std::string_view back(std::string_view record) const {
    return {front(record).end(), record.end() - overhead_bytes()};
  }
};

}  // namespace spillway
