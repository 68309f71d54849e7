// Text as bytes or in a locale's order, month names, and GNU sort's -R.

#include <md5.h>

#include <cstring>
#include <string>

#include "libsort/keys/first_level.h"
#include "libsort/keys/key_type.h"
#include "libsort/keys/level_comparator.h"
#include "libsort/keys/locale.h"

namespace spillway {
namespace {

class ByteType final : public KeyType {
 public:
  Word* encode(std::string_view text, Word* out) const override { return put_words(text, out); }
  void encode_group(std::span<const std::string_view> texts, Word** ends) const override {
    for (std::size_t i = 0; i < texts.size(); ++i) ends[i] = put_words(texts[i], ends[i]);
  }
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return compare_bytes(a, b);
  }
};

// Sorts by first-level weights and compares whole texts where they tie. Whole strxfrm() keys would
// need no comparator, but glibc's do not always agree with its strcoll(), even on ASCII.
class CollatedType final : public KeyType {
 public:
  explicit CollatedType(LocalePointer locale)
      : locale_(std::move(locale)), table_(*locale_), weights_(table_), levels_(table_) {}

  Word* encode(std::string_view text, Word* out) const override {
    FirstLevel::Buffer buffer;
    out = put_words(weights_.spell(text, buffer), out);
    out[-1] |= kInexact;
    return out;
  }

  // A tie is final.
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    if (a == b) return 0;
    if (a.empty() || b.empty()) return a.empty() ? -1 : 1;
    const std::optional<int> sign = levels_.compare(a, b);
    return sign ? *sign : ask_strcoll(a, b);
  }

 private:
  // strcoll() stops at a NUL, so the stretches between NULs are compared in turn.
  [[nodiscard]] int ask_strcoll(std::string_view a, std::string_view b) const {
    Scratch scratch_a;
    Scratch scratch_b;
    const char* x = scratch_a.terminated(a);
    const char* y = scratch_b.terminated(b);
    const char* const x_end = x + a.size();
    const char* const y_end = y + b.size();
    for (;; ++x, ++y) {
      if (const int sign = strcoll_l(x, y, locale_->handle()); sign != 0) return three_way(sign, 0);
      x += std::strlen(x);
      y += std::strlen(y);
      if (x == x_end || y == y_end) return three_way(x != x_end, y != y_end);
    }
  }

  LocalePointer locale_;
  CollationTable table_;
  FirstLevel weights_;
  LevelComparator levels_;
};

class MonthType final : public SpelledType {
 public:
  explicit MonthType(LocalePointer locale) : locale_(std::move(locale)) {}

 protected:
  Spelling spell(std::string_view text, Scratch& scratch) const override {
    char* const number = scratch.reserve(1);
    *number = static_cast<char>(locale_->month_at(locale_->skip_blanks(text)).number);
    return {{number, 1}};
  }

 private:
  LocalePointer locale_;
};

// The MD5 of the salt and the key, so that --random-source gives GNU sort's order.
class RandomType final : public SpelledType {
 public:
  RandomType(LocalePointer locale, const RandomSalt& salt)
      : locale_(std::move(locale)),
        transforms_(locale_->collation_name() != "C" && locale_->collation_name() != "POSIX") {
    MD5Init(&salted_);
    absorb(salted_, {salt.data(), salt.size()});
  }

 protected:
  Spelling spell(std::string_view text, Scratch& scratch) const override {
    MD5_CTX state = salted_;
    if (transforms_) {
      Scratch copy;
      const char* at = copy.terminated(text);
      for (const char* const end = at + text.size(); at < end; at += std::strlen(at) + 1) {
        const std::string_view weights = transform(at, *locale_, scratch);
        absorb(state, {weights.data(), weights.size() + 1});
      }
    } else {
      absorb(state, text);
    }
    char* const digest = scratch.reserve(MD5_DIGEST_LENGTH);
    MD5Final(reinterpret_cast<std::uint8_t*>(digest), &state);
    return {{digest, MD5_DIGEST_LENGTH}};
  }

 private:
  static void absorb(MD5_CTX& state, std::string_view bytes) {
    MD5Update(&state, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  }

  LocalePointer locale_;
  bool transforms_;
  MD5_CTX salted_{};
};

}  // namespace

std::unique_ptr<KeyType> make_text_type(const LocalePointer& locale) {
  if (locale->has_collation_rules()) return std::make_unique<CollatedType>(locale);
  return std::make_unique<ByteType>();
}

std::unique_ptr<KeyType> make_month_type(const LocalePointer& locale) {
  return std::make_unique<MonthType>(locale);
}

std::unique_ptr<KeyType> make_random_type(const LocalePointer& locale, const RandomSalt& salt) {
  return std::make_unique<RandomType>(locale, salt);
}

}  // namespace spillway
