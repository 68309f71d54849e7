#include "libsort/formats/arrow/field.h"

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/formats/arrow/owned.h"

namespace spillway::columnar {
namespace {

constexpr int kMostDepth = 64;

struct TypeEntry {
  std::string_view format;  // Parameters follow one that ends in a colon.
  std::string_view name;
  Layout layout;
  std::size_t width = 0;
  Kind kind = Kind::unordered;
};

constexpr TypeEntry integer_type(std::string_view format, std::string_view name, std::size_t width,
                                 Kind kind = Kind::signed_integer) {
  return {format, name, Layout::fixed, width, kind};
}

constexpr TypeEntry kTypes[] = {
    {"n", "null", Layout::null},
    {"b", "boolean", Layout::boolean},
    integer_type("c", "int8", 1),
    integer_type("s", "int16", 2),
    integer_type("i", "int32", 4),
    integer_type("l", "int64", 8),
    integer_type("C", "uint8", 1, Kind::unsigned_integer),
    integer_type("S", "uint16", 2, Kind::unsigned_integer),
    integer_type("I", "uint32", 4, Kind::unsigned_integer),
    integer_type("L", "uint64", 8, Kind::unsigned_integer),
    {"e", "float16", Layout::fixed, 2, Kind::floating},
    {"f", "float32", Layout::fixed, 4, Kind::floating},
    {"g", "float64", Layout::fixed, 8, Kind::floating},
    integer_type("d:", "decimal", 16),
    {"w:", "fixed-size binary", Layout::fixed, 0, Kind::bytes},
    {"z", "binary", Layout::text, 4},
    {"Z", "large binary", Layout::text, 8},
    {"vz", "binary view", Layout::text_view, 16},
    {"u", "string", Layout::text, 4},
    {"U", "large string", Layout::text, 8},
    {"vu", "string view", Layout::text_view, 16},
    integer_type("tdD", "date32", 4),
    integer_type("tdm", "date64", 8),
    integer_type("tts", "time32", 4),
    integer_type("ttm", "time32", 4),
    integer_type("ttu", "time64", 8),
    integer_type("ttn", "time64", 8),
    integer_type("tss:", "timestamp", 8),
    integer_type("tsm:", "timestamp", 8),
    integer_type("tsu:", "timestamp", 8),
    integer_type("tsn:", "timestamp", 8),
    integer_type("tDs", "duration", 8),
    integer_type("tDm", "duration", 8),
    integer_type("tDu", "duration", 8),
    integer_type("tDn", "duration", 8),
    integer_type("tiM", "interval of months", 4),
    {"tiD", "interval of days and time", Layout::fixed, 8},
    {"tin", "interval of months, days and time", Layout::fixed, 16},
    {"+l", "list", Layout::list, 4},
    {"+L", "large list", Layout::list, 8},
    {"+m", "map", Layout::list, 4},
    {"+vl", "list view", Layout::list_view, 4},
    {"+vL", "large list view", Layout::list_view, 8},
    {"+w:", "fixed-size list", Layout::fixed_list},
    {"+s", "struct", Layout::structure},
    {"+us:", "sparse union", Layout::sparse_union},
    {"+ud:", "dense union", Layout::dense_union},
    {"+r", "run-end encoded", Layout::run_end},
};

const TypeEntry* find_type(std::string_view format) {
  const auto* const found = std::ranges::find_if(kTypes, [&](const TypeEntry& type) {
    return type.format.ends_with(':') ? format.starts_with(type.format) : format == type.format;
  });
  return found == std::end(kTypes) ? nullptr : found;
}

// Returns false if they are malformed.
bool read_parameters(Field& field, std::string_view type, std::string_view text) {
  if (type.starts_with("ts") || !type.ends_with(':')) return true;
  std::vector<int> numbers;
  for (const std::string_view part :
       text.empty() ? std::vector<std::string_view>() : split(text, ',')) {
    const auto [end, failure] = std::from_chars(part.begin(), part.end(), numbers.emplace_back());
    if (failure != std::errc() || end != part.end()) return false;
  }
  if (type == "d:") {
    const int bits = numbers.size() == 3 ? numbers[2] : 128;
    field.width = bits / 8;
    return numbers.size() / 2 == 1 && (bits == 32 || bits == 64 || bits == 128 || bits == 256);
  }
  if (type.starts_with("+u")) {
    field.type_ids = numbers;
    return std::ranges::all_of(numbers, [](int id) { return id >= 0 && id <= INT8_MAX; });
  }
  field.width = numbers.empty() ? 0 : numbers[0];
  return numbers.size() == 1 && numbers[0] >= 0;
}

bool is_index(const Field& field) {
  return field.format.size() == 1 &&
         std::string_view("csilCSIL").find(field.format[0]) != std::string_view::npos;
}

bool has_fitting_children(const Field& field) {
  switch (field.layout) {
    case Layout::list:
    case Layout::list_view:
    case Layout::fixed_list:
      return field.children.size() == 1;
    case Layout::structure:
      return true;
    case Layout::run_end:
      return field.children.size() == 2 && is_index(field.children[0]);
    default:
      return field.children.size() == field.type_ids.size();
  }
}

// A count of pairs, and then each key and value after its length.
std::string copy_metadata(const char* metadata) {
  if (metadata == nullptr) return {};
  std::size_t size = sizeof(std::int32_t);
  for (std::int64_t texts = 2 * std::int64_t{load<std::int32_t>(metadata)}; texts > 0; --texts) {
    size += sizeof(std::int32_t) + load<std::uint32_t>(metadata + size);
  }
  return {metadata, size};
}

Field import_nested(const ArrowSchema& schema, const std::string& parent, int depth) {
  Field field{.format = schema.format != nullptr ? schema.format : "",
              .name = schema.name != nullptr ? schema.name : "",
              .metadata = copy_metadata(schema.metadata),
              .flags = schema.flags};
  const std::string path = parent + (parent.empty() || field.name.empty() ? "" : ".") + field.name;
  if (depth > kMostDepth) {
    throw Error(ErrorCode::limit, "column " + in_quotes(path) + " is nested more than " +
                                      std::to_string(kMostDepth) + " deep");
  }
  const auto unsupported = [&](const std::string& type) {
    return Error(ErrorCode::invalid_argument,
                 "column " + in_quotes(path) + " has the type " + type +
                     ", which is not supported; cast it, or leave it out");
  };
  const TypeEntry* const type = find_type(field.format);
  if (type == nullptr) throw unsupported(in_quotes(field.format));
  field.layout = type->layout;
  field.width = type->width;
  field.kind = type->kind;
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    field.children.push_back(import_nested(*schema.children[i], path, depth + 1));
  }
  if (!read_parameters(field, type->format,
                       std::string_view(field.format).substr(type->format.size())) ||
      !has_fitting_children(field) || (schema.dictionary != nullptr && !is_index(field))) {
    throw unsupported(in_quotes(field.format) + " in a malformed schema");
  }
  if (schema.dictionary != nullptr) {
    field.layout = Layout::dictionary;
    const Field& values =
        field.children.emplace_back(import_nested(*schema.dictionary, path, depth + 1));
    if (values.contains(Layout::dictionary) || values.contains(Layout::run_end)) {
      throw unsupported("dictionary of values that are encoded themselves");
    }
  }
  return field;
}

struct ExportedSchema {
  std::string format;
  std::string name;
  std::string metadata;
  std::vector<Owned<ArrowSchema>> children;
  std::vector<ArrowSchema*> pointers;
};

std::string child_names(const Field& field) {
  std::string names;
  for (const Field& child : field.children)
    names.append(names.empty() ? "" : ", ") += in_quotes(child.name);
  return names.empty() ? "none" : names;
}

// `path` is empty for the root.
std::optional<std::string> find_mismatch_at(const Field& wanted, const Field& given,
                                            const std::string& path) {
  const std::string subject = path.empty() ? "it" : "column " + in_quotes(path);
  if (given.format != wanted.format || given.layout != wanted.layout) {
    const bool has_same_name = given.type_name() == wanted.type_name();
    const auto name = [&](const Field& field) {
      return field.type_name() + (has_same_name ? " " + in_quotes(field.format) : "");
    };
    return subject + " has the type " + name(given) + ", not " + name(wanted);
  }
  // Other metadata only describes the values, and differs harmlessly between files.
  const auto is_extension = [](const Field& field) {
    return field.metadata.find("ARROW:extension:name") != std::string::npos;
  };
  if ((is_extension(given) || is_extension(wanted)) && given.metadata != wanted.metadata)
    return subject + " differs in its extension type";
  if (((given.flags ^ wanted.flags) & ARROW_FLAG_DICTIONARY_ORDERED) != 0)
    return subject + " differs in whether its dictionary is ordered";
  if (!path.empty() && (given.flags & ~wanted.flags & ARROW_FLAG_NULLABLE) != 0)
    return subject + " may have nulls, where none were allowed";
  // Only a struct's names have a meaning: each library has its own for the items of a list.
  const bool has_names = wanted.layout == Layout::structure;
  if (has_names &&
      !std::ranges::equal(given.children, wanted.children, {}, &Field::name, &Field::name))
    return subject + " has the fields " + child_names(given) + ", not " + child_names(wanted);
  for (std::size_t i = 0; i < wanted.children.size(); ++i) {
    const Field& child = wanted.children[i];
    const std::string child_path = has_names ? path + (path.empty() ? "" : ".") + child.name : path;
    if (auto mismatch = find_mismatch_at(child, given.children[i], child_path)) return mismatch;
  }
  return std::nullopt;
}

}  // namespace

std::int64_t Field::buffer_count() const {
  switch (layout) {
    case Layout::null:
    case Layout::run_end:
      return 0;
    case Layout::fixed_list:
    case Layout::structure:
    case Layout::sparse_union:
      return 1;
    case Layout::text:
    case Layout::text_view:
    case Layout::list_view:
      return 3;
    default:
      return 2;
  }
}

bool Field::contains(Layout wanted) const {
  return layout == wanted ||
         std::ranges::any_of(children, [&](const Field& child) { return child.contains(wanted); });
}

std::string Field::type_name() const {
  if (layout == Layout::dictionary) return "dictionary of " + children[0].type_name();
  return std::string(find_type(format)->name);
}

Field import_field(const ArrowSchema& schema) {
  require(schema.release != nullptr, "the schema has been released");
  return import_nested(schema, "", 0);
}

void export_field(const Field& field, ArrowSchema* schema) {
  auto own = std::make_unique<ExportedSchema>(
      ExportedSchema{field.format, field.name, field.metadata,
                     std::vector<Owned<ArrowSchema>>(field.children.size())});
  for (std::size_t i = 0; i < field.children.size(); ++i) {
    export_field(field.children[i], own->pointers.emplace_back(&own->children[i]));
  }
  const bool is_dictionary = field.layout == Layout::dictionary;
  *schema = {.format = own->format.c_str(),
             .name = own->name.c_str(),
             .metadata = own->metadata.empty() ? nullptr : own->metadata.data(),
             .flags = field.flags,
             .n_children = is_dictionary ? 0 : std::ssize(own->pointers),
             .children = is_dictionary ? nullptr : own->pointers.data(),
             .dictionary = is_dictionary ? own->pointers[0] : nullptr,
             .release = release_exported<ExportedSchema>};
  schema->private_data = own.release();
}

std::optional<std::string> find_mismatch(const Field& wanted, const Field& given) {
  return find_mismatch_at(wanted, given, "");
}

}  // namespace spillway::columnar
