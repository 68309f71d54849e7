// simdjson's DOM refuses valid lines: integers past 64 bits, and escapes of half a surrogate pair.
// It also forgets how a number was written. So this walks over every value with the on-demand
// parser, which checks the structure and the UTF-8, and checks numbers and escapes without
// converting them.

#include <simdjson.h>

#include "libsort/base/errors.h"
#include "libsort/base/pages.h"
#include "libsort/base/text.h"
#include "libsort/keys/cell_order.h"
#include "libsort/parsers/parsers.h"

namespace spillway {
namespace {

namespace json = simdjson::ondemand;

static_assert(kSlackBytes >= simdjson::SIMDJSON_PADDING);

bool take_json_digits(std::string_view& text) {
  const std::size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
  text.remove_prefix(count);
  return count > 0;
}

bool is_json_number(std::string_view text) {
  consume(text, "-");
  if (!consume(text, "0") && !take_json_digits(text)) return false;
  if (consume(text, ".") && !take_json_digits(text)) return false;
  if (!consume(text, "e") && !consume(text, "E")) return text.empty();
  if (!consume(text, "-")) consume(text, "+");
  return take_json_digits(text) && text.empty();
}

bool has_valid_escapes(std::string_view text) {
  for (std::size_t at = 0; (at = text.find('\\', at)) != text.npos; at += 2) {
    const std::string_view code = text.substr(at + 2, 4);
    const bool is_valid =
        text[at + 1] == 'u'
            ? code.size() == 4 && code.find_first_not_of("0123456789abcdefABCDEF") == code.npos
            : std::string_view("\"\\/bfnrt").find(text[at + 1]) != text.npos;
    if (!is_valid) return false;
  }
  return true;
}

std::string_view up_to(const char* begin, const char* end) {
  while (end > begin && JsonReader::is_space(end[-1])) --end;
  return {begin, end};
}

class SimdjsonReader final : public JsonReader {
 public:
  explicit SimdjsonReader(const std::vector<JsonPath>& paths)
      : cells_(paths.size()), nested_keys_(paths.size()) {
    for (const JsonPath& path : paths) {
      ordering_paths_ |= std::uint64_t{path.orders_members} << paths_.size();
      paths_.emplace_back(bare_path(path.text));
    }
    has_root_path_ = std::ranges::count(paths_, "") > 0;
  }

  std::span<const Cell> read(std::string_view record) override {
    std::ranges::fill(cells_, Cell{.kind = Cell::Kind::null, .is_absent = true, .json = "null"});
    members_.clear();
    nested_.bytes().clear();
    open_keys_ = 0;
    line_ = record;
    if (is_blank(record)) return cells_;
    has_escapes_ = record.find('\\') != record.npos;
    const Trail all{paths_.empty() ? 0 : UINT64_MAX >> (64 - paths_.size())};
    const std::string_view value = trim(record);
    if (value.starts_with('{') && value.ends_with('}') && !has_root_path_) {
      document_ =
          checked(parser_.iterate(record.data(), record.size(), record.size() + kSlackBytes));
      walk_object(checked(document_.get_object()), all, 0);
      if (document_.current_location().error() == simdjson::SUCCESS)
        fail("something follows the value");
    } else {
      read_in_brackets(record, all);
    }
    return cells_;
  }

  [[nodiscard]] std::span<const Member> members() const override {
    if (trim(line_).starts_with('{')) return members_;
    throw Error(ErrorCode::bad_input,
                in_quotes(trim(line_)) +
                    " is not an object, and so has no members to join or to make columns of");
  }

 private:
  // The paths that lead to a value or into it, and how much of them that has taken. A name may hold
  // dots itself, so a path is matched as text.
  struct Trail {
    std::uint64_t paths = 0;
    std::size_t length = 0;
  };

  // In brackets, a scalar is a value like any other, and whatever follows the value is noticed.
  void read_in_brackets(std::string_view record, Trail all) {
    padded_.grow_to(record.size() + 2);
    char* const end = copy_exactly(padded_.data() + 1, record);
    *padded_.data() = '[';
    *end = ']';
    document_ =
        checked(parser_.iterate(padded_.data(), record.size() + 2, padded_.size() + kSlackBytes));
    std::size_t values = 0;
    for (auto value : checked(document_.get_array())) {
      if (++values > 1) fail("something follows the value");
      walk(checked(value), all, 0);
    }
    if (values == 0 || document_.current_location().error() == simdjson::SUCCESS) {
      fail("something follows the value");
    }
  }

  [[noreturn, gnu::noinline]] void fail(std::string_view cause) const {
    throw Error(ErrorCode::bad_input, in_quotes(trim(line_)) +
                                          " is not valid JSON: " + std::string(cause) +
                                          "; each line must be one whole value");
  }

  template <typename Value>
  Value checked(simdjson::simdjson_result<Value> result) const {
    if (result.error() == simdjson::MEMALLOC) throw std::bad_alloc();
    if (result.error() == simdjson::UTF8_ERROR) fail("it is not in UTF-8");
    if (result.error() == simdjson::UNESCAPED_CHARS) fail("a string holds a control character");
    if (result.error() == simdjson::STRING_ERROR) fail("a key holds half a surrogate pair");
    if (result.error() != simdjson::SUCCESS)
      fail("a quote, a comma, a bracket or a value is missing or out of place");
    return std::move(result).value_unsafe();
  }

  [[nodiscard]] bool is_escaped(std::string_view text) const {
    if (!has_escapes_ || text.find('\\') == text.npos) return false;
    if (!has_valid_escapes(text)) fail("a backslash starts no escape");
    return true;
  }

  [[nodiscard]] Trail follow(Trail trail, std::string_view step, bool is_name) const {
    const std::size_t start = trail.length + (is_name && trail.length > 0 ? 1 : 0);
    Trail next{0, start + step.size()};
    for (std::uint64_t left = trail.paths; left != 0; left &= left - 1) {
      const std::string_view path = paths_[std::countr_zero(left)];
      if (path.size() < next.length || (start > trail.length && path[trail.length] != '.'))
        continue;
      const bool ends_step =
          path.size() == next.length || path[next.length] == '.' || path[next.length] == '[';
      if (ends_step && next.length > 0 && path.substr(start).starts_with(step))
        next.paths |= left & -left;
    }
    return next;
  }

  // Returns the value as it is written.
  std::string_view walk(json::value value, Trail trail, std::size_t depth) {
    if (depth > kMostDepth) {
      throw Error(ErrorCode::bad_input,
                  "JSON is nested deeper than the limit of " + std::to_string(kMostDepth));
    }
    const std::string_view token = value.raw_json_token();
    Cell cell{.json = up_to(token.begin(), token.end())};
    cell.text = cell.json;
    std::uint64_t ending_paths = 0;
    for (std::uint64_t left = trail.paths; left != 0; left &= left - 1) {
      if (paths_[std::countr_zero(left)].size() == trail.length) ending_paths |= left & -left;
    }
    const std::size_t key_start = nested_.bytes().size();
    if (token.starts_with('{') || token.starts_with('[')) {
      cell.kind = token.starts_with('{') ? Cell::Kind::object : Cell::Kind::array;
      const bool has_key = open_keys_ > 0 || (ending_paths & ordering_paths_) != 0;
      if (has_key) open_key(cell);
      cell.kind == Cell::Kind::object ? walk_object(checked(value.get_object()), trail, depth)
                                      : walk_array(checked(value.get_array()), trail, depth);
      if (has_key) close_key();
      cell.text = cell.json = up_to(token.begin(), checked(document_.current_location()));
    } else {
      read_scalar(value, ending_paths != 0 || open_keys_ > 0, cell);
      if (open_keys_ > 0) nested_.add(cell);
    }
    for (std::uint64_t left = ending_paths; left != 0; left &= left - 1) {
      const int number = std::countr_zero(left);
      cells_[number] = cell;
      const bool is_nested = cell.kind == Cell::Kind::array || cell.kind == Cell::Kind::object;
      if (is_nested && (ordering_paths_ >> number & 1) != 0)
        cells_[number].text = nested_keys_[number].assign(nested_.bytes(), key_start);
    }
    return cell.json;
  }

  void open_key(const Cell& cell) {
    nested_.add(cell);
    ++open_keys_;
  }

  void close_key() {
    nested_.close();
    --open_keys_;
  }

  // Python writes NaN and Infinity, though JSON has neither.
  void read_scalar(json::value value, bool needs_text, Cell& cell) {
    const std::string_view token = cell.json;
    if (token.starts_with('"')) {
      cell.kind = Cell::Kind::string;
      cell.text = token.substr(1, token.size() - 2);
      if (is_escaped(cell.text) && needs_text) {
        cell.text = checked(value.get_string());
      } else {
        checked(value.get_raw_json_string());
      }
    } else if (is_json_number(token) || token == "Infinity" || token == "-Infinity") {
      cell.kind = Cell::Kind::number;
    } else if (token == "true" || token == "false") {
      cell.kind = Cell::Kind::boolean;
    } else if (token == "null" || token == "NaN") {
      cell = {.kind = Cell::Kind::null, .json = token};
    } else {
      fail(in_quotes(token) + (checked(value.type()) == json::json_type::number
                                   ? " is not a number"
                                   : " is not a value"));
    }
  }

  void walk_object(json::object object, Trail trail, std::size_t depth) {
    for (auto member : object) {
      json::field field = checked(member);
      const char* const name = field.key().raw();
      const char* quote = field.value().raw_json_token().data() - 1;
      while (*quote != '"') --quote;
      const std::string_view written(name, quote);
      std::string_view text = written;
      // A name that cannot be unescaped is in no path.
      if (is_escaped(written) && field.unescaped_key().get(text) != simdjson::SUCCESS)
        text = written;
      if (open_keys_ > 0) nested_.add({text, Cell::Kind::string});
      const std::string_view value = walk(field.value(), follow(trail, text, true), depth + 1);
      if (depth == 0 && paths_.empty()) members_.push_back({text, written, value});
    }
  }

  void walk_array(json::array array, Trail trail, std::size_t depth) {
    std::size_t index = 0;
    for (auto element : array) {
      Trail next;
      if (trail.paths != 0) {
        std::array<char, 24> step{'['};
        char* const end = std::to_chars(step.begin() + 1, step.end() - 1, index++).ptr;
        *end = ']';
        next = follow(trail, {step.data(), end + 1}, false);
      }
      walk(checked(element), next, depth + 1);
    }
  }

  std::vector<std::string> paths_;
  bool has_root_path_ = false;  // The path . leads to the whole value.
  std::uint64_t ordering_paths_ = 0;
  std::vector<Cell> cells_;
  NestedKey nested_;
  std::size_t open_keys_ = 0;  // The arrays and objects around the walk that it is adding to that.
  std::vector<std::string> nested_keys_;  // By path.
  std::vector<Member> members_;
  std::string_view line_;
  Pages padded_;
  bool has_escapes_ = false;
  json::parser parser_;
  json::document document_;
};

}  // namespace

std::unique_ptr<JsonReader> make_json_reader(const std::vector<JsonPath>& paths) {
  if (paths.size() <= JsonReader::kMostPaths) return std::make_unique<SimdjsonReader>(paths);
  throw Error(ErrorCode::limit,
              "too many paths: the limit is " + std::to_string(JsonReader::kMostPaths));
}

}  // namespace spillway
