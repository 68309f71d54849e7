// What a job's processes say to each other: a line of fields between TABs. It is text because
// Slurm passes on a step's output by lines. Both ends are one build, which the first message
// checks.
#pragma once

#include <spillway/error.h>

#include <charconv>
#include <string>
#include <string_view>

namespace spillway::mapreduce {

// Built with <<, and read with >> in the same order. Reading throws Error (corrupt).
class Message {
 public:
  explicit Message(std::string_view subject) : line_(subject), read_(line_.size()) {}
  static Message from_line(std::string line);

  [[nodiscard]] bool is(std::string_view subject) const {
    return std::string_view(line_).substr(0, line_.find('\t')) == subject;
  }
  [[nodiscard]] const std::string& line() const { return line_; }
  [[nodiscard]] bool at_end() const { return read_ == line_.size(); }

  Message& operator<<(std::string_view text);
  Message& operator>>(std::string& text);

  template <typename Value>
  requires std::is_arithmetic_v<Value> || std::is_enum_v<Value> Message& operator<<(Value value) {
    char digits[32];
    return *this << std::string_view(
               digits, std::to_chars(digits, std::end(digits), Wide<Value>(value)).ptr);
  }
  template <typename Value>
  requires std::is_arithmetic_v<Value> || std::is_enum_v<Value> Message& operator>>(Value& value) {
    const std::string text = take<std::string>();
    Wide<Value> wide{};
    if (std::from_chars(text.data(), text.data() + text.size(), wide).ec != std::errc())
      throw garbled();
    value = static_cast<Value>(wide);
    return *this;
  }

  template <typename Value>
  Value take() {
    Value value{};
    *this >> value;
    return value;
  }

  [[nodiscard]] Error garbled() const;

 private:
  template <typename Value>
  using Wide = std::conditional_t<std::is_floating_point_v<Value>, double, std::int64_t>;

  std::string line_;
  std::size_t read_;  // Where the TAB before the next field is.
};

template <typename... Fields>
Message make_message(std::string_view subject, const Fields&... fields) {
  Message message(subject);
  static_cast<void>((message << ... << fields));
  return message;
}

}  // namespace spillway::mapreduce
