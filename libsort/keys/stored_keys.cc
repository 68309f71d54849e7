#include "libsort/keys/stored_keys.h"

namespace spillway {
namespace {

constexpr std::size_t kStoredWordBytes = 6;
constexpr std::size_t kCellHeadBytes = 1 + sizeof(std::uint32_t);

char* store_words(std::span<const Word> words, char* out) {
  *out++ = static_cast<char>(words.size());
  for (const Word word : words) {
    store(out, word);
    out += kStoredWordBytes;
  }
  return out;
}

const char* end_of_words(const char* key) {
  return key + 1 + kStoredWordBytes * static_cast<unsigned char>(*key);
}

// The key's words end at `end`.
Cell stored_cell(const char* end) {
  return {{end + kCellHeadBytes, load<std::uint32_t>(end + 1)}, static_cast<Cell::Kind>(*end)};
}

const char* skip_keys(const char* at, std::size_t count) {
  for (; count > 0; --count) {
    at = end_of_words(at);
    if ((*(at - kStoredWordBytes) & kInexact) != 0) at = stored_cell(at).text.end();
  }
  return at;
}

class StoredColumn final : public Column {
 public:
  StoredColumn(std::size_t number, std::optional<CellOrder> order)
      : number_(number), order_(std::move(order)) {}

  Word* encode(std::string_view record, Word* out) const override {
    const char* const key = skip_keys(record.data(), number_);
    for (const char *at = key + 1, *end = end_of_words(key); at != end; at += kStoredWordBytes) {
      *out++ = load<Word>(at) & kWordMask;
    }
    return out;
  }

  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    const Cell x = stored_cell(end_of_words(skip_keys(a.data(), number_)));
    const Cell y = stored_cell(end_of_words(skip_keys(b.data(), number_)));
    return x.kind == y.kind && x.text == y.text ? 0 : order_->compare(x, y);
  }

  [[nodiscard]] std::size_t compared_bytes(std::string_view record) const override {
    return skip_keys(record.data(), number_ + 1) - record.data();
  }

 private:
  const std::size_t number_;
  const std::optional<CellOrder> order_;  // A number is exact, and needs none.
};

}  // namespace

char* store_key(const CellOrder& order, const Cell& cell, char* out) {
  std::array<Word, 2 * kMaxColumnWords> words;
  const Word* const end = order.encode(cell, words.data());
  out = store_words({std::as_const(words).data(), end}, out);
  if ((end[-1] & kInexact) == 0) return out;
  const std::string_view text = order.value(cell);
  *out = static_cast<char>(cell.kind);
  store(out + 1, static_cast<std::uint32_t>(text.size()));
  return copy_exactly(out + kCellHeadBytes, text);
}

char* store_number_key(std::uint64_t number, char* out) {
  const std::array words = {make_word(number >> 24, sizeof number),
                            make_word(number << 40 >> 24, 3)};
  return store_words(words, out);
}

std::string_view after_stored_keys(std::string_view record, std::size_t count) {
  return {skip_keys(record.data(), count), record.end()};
}

Columns stored_columns(std::span<const CellOrder> orders, bool has_number) {
  Columns columns;
  for (const CellOrder& order : orders) {
    columns.push_back(std::make_unique<StoredColumn>(columns.size(), order));
  }
  if (has_number) columns.push_back(std::make_unique<StoredColumn>(columns.size(), std::nullopt));
  return columns;
}

}  // namespace spillway
