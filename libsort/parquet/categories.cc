#include "libsort/parquet/categories.h"

#include <arrow/array/builder_binary.h>
#include <arrow/util/key_value_metadata.h>

#include <charconv>

#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/dictionary_page.h"
#include "libsort/parquet/key_values.h"
#include "libsort/parquet/page_headers.h"

namespace spillway::parquet_files {
namespace {

// Every row group repeats all categories, which is too much to ask beyond this size.
constexpr std::size_t kMostUnorderedBytes = 4 * kMiB;

// Each follows its size and a semicolon, as in "3;low4;high".
std::vector<std::string_view> split_polars_enum(std::string_view text) {
  std::vector<std::string_view> values;
  while (!text.empty()) {
    std::size_t size = 0;
    const std::size_t start = std::from_chars(text.begin(), text.end(), size).ptr - text.data() + 1;
    if (start == 1 || start > text.size() || size > text.size() - start) return {};
    values.push_back(text.substr(start, size));
    text.remove_prefix(start + size);
  }
  return values;
}

}  // namespace

std::unique_ptr<Categories> Categories::find(const Input& input, int leaf) {
  const parquet::ColumnDescriptor& column = *input.metadata().schema()->Column(leaf);
  if (column.physical_type() != parquet::Type::BYTE_ARRAY) return nullptr;
  const arrow::Field& field = *input.manifest().column_index_to_field.at(leaf)->field;
  auto categories = std::make_unique<Categories>();
  categories->name_ = column.path()->ToDotString();
  if (field.type()->id() != arrow::Type::DICTIONARY) {
    // Only pandas' own metadata tells of the categoricals that fastparquet wrote.
    categories->is_ordered_ =
        !input.manifest().origin_schema && is_ordered_in_pandas(input, categories->name_);
    return categories->is_ordered_ ? std::move(categories) : nullptr;
  }
  categories->is_ordered_ = static_cast<const arrow::DictionaryType&>(*field.type()).ordered();
  for (const char* const key : {"_PL_ENUM_VALUES2", "_PL_ENUM_VALUES"}) {
    const std::string text = field.metadata() ? field.metadata()->Get(key).ValueOr("") : "";
    const std::vector<std::string_view> values = split_polars_enum(text);
    if (values.empty()) continue;
    categories->is_ordered_ = true;
    categories->is_in_metadata_ = categories->merge(values);
  }
  return categories;
}

bool Categories::merge(std::span<const std::string_view> values) {
  std::vector<std::uint32_t> codes;
  for (const std::string_view value : values) {
    const std::optional<std::uint32_t> code = table_.find(value);
    codes.push_back(code ? *code : table_.add(value));
    if (!code) size_bytes_ += sizeof(std::uint32_t) + value.size();
  }
  return !is_ordered_ || order_.merge(codes);
}

void Categories::add(const Input& input, parquet::RowGroupReader& group, int leaf) {
  if (is_in_metadata_ || is_dropped_) return;
  const auto header = PageHeaders(input.source(), *group.metadata()->ColumnChunk(leaf)).next();
  if (!header || header->type != parquet::PageType::DICTIONARY_PAGE) return;
  if (!is_ordered_ && std::max(size_bytes_, header->decoded_bytes) > kMostUnorderedBytes) {
    is_dropped_ = true;
    table_ = {};
    size_bytes_ = 0;
    return;
  }
  if (merge(DictionaryPage(group, leaf).values())) return;
  throw Error(ErrorCode::bad_input,
              "the ordered categories of column " + in_quotes(name_) + " in " + input.name() +
                  " do not agree on one order with those of the rows before them; give all rows "
                  "the same categories, or cast the column to strings");
}

std::shared_ptr<arrow::Array> Categories::values() const {
  const std::vector<std::uint32_t> codes = order_.codes_in_order();
  arrow::BinaryBuilder values(arrow::system_memory_pool());
  for (std::size_t i = 0; i < table_.size(); ++i)
    check(values.Append(table_.at(is_ordered_ ? codes[i] : i)));
  return checked(values.Finish());
}

std::int64_t Categories::rank(std::string_view value) const {
  if (const std::optional<std::uint32_t> code = table_.find(value)) return order_.rank(*code);
  throw Error(ErrorCode::bad_input,
              "column " + in_quotes(name_) + " has ordered categories, but no dictionary places " +
                  in_quotes(value) +
                  " among them; write it with a dictionary, or cast the column to strings");
}

}  // namespace spillway::parquet_files
