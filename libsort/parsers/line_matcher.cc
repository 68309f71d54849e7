#include <re2/re2.h>

#include <simdjson.h>
#include <atomic>

#include "libsort/base/errors.h"
#include "libsort/parsers/parsers.h"

namespace spillway {
namespace {

RE2::Options quiet_options(RE2::Options::Encoding encoding) {
  RE2::Options options;
  options.set_encoding(encoding);
  options.set_log_errors(false);
  options.set_never_capture(true);
  options.set_max_mem(2 * kMiB);
  return options;
}

// Threads that share an RE2 contend for the lock on its states, so they are dealt a few copies.
class RegexMatcher final : public LineMatcher {
 public:
  explicit RegexMatcher(const std::string& pattern)
      : by_bytes_(pattern, quiet_options(RE2::Options::EncodingLatin1)) {
    for (std::optional<RE2>& copy : copies_)
      copy.emplace(pattern, quiet_options(RE2::Options::EncodingUTF8));
    if (copies_[0]->ok()) return;
    throw Error(ErrorCode::invalid_argument, "invalid --record-start " + in_quotes(pattern) + ": " +
                                                 copies_[0]->error() +
                                                 "; it takes the syntax of RE2");
  }

  [[nodiscard]] bool matches(std::string_view line) const override {
    thread_local const std::size_t copy = threads_++ % kCopies;
    const auto is_matched_by = [&](const RE2& pattern) {
      return pattern.Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, nullptr, 0);
    };
    // No class of a pattern in UTF-8 matches a byte that is no part of a character.
    return is_matched_by(*copies_[copy]) ||
           (!simdjson::validate_utf8(line) && by_bytes_.ok() && is_matched_by(by_bytes_));
  }

 private:
  static constexpr std::size_t kCopies = 8;

  std::array<std::optional<RE2>, kCopies> copies_;
  const RE2 by_bytes_;
  mutable std::atomic<std::size_t> threads_ = 0;
};

}  // namespace

std::unique_ptr<LineMatcher> make_line_matcher(const std::string& pattern) {
  return std::make_unique<RegexMatcher>(pattern);
}

}  // namespace spillway
