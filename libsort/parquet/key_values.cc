#include "libsort/parquet/key_values.h"

#include <arrow/buffer.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/base64.h>

#include <nlohmann/json.hpp>
#include <set>

#include "libsort/formats/arrow/pandas_index.h"
#include "libsort/parquet/arrow_calls.h"

namespace spillway::parquet_files {
namespace {

using Json = nlohmann::json;

constexpr const char* kArrowSchemaKey = "ARROW:schema";
constexpr const char* kGeoKey = "geo";
constexpr const char* kSparkSchemaKey = "org.apache.spark.sql.parquet.row.metadata";

constexpr std::array<std::string_view, 3> kSchemaKeys = {kSparkSchemaKey, "parquet.avro.schema",
                                                         "avro.schema"};

// These only name the program that wrote a file.
bool names_writer(std::string_view key) {
  return key == "org.apache.spark.version" || key == "writer.model.name" ||
         key == "writer.version" || key == "drill.version";
}

// Gives the text to `use` as JSON. Returns false if it has not the shape that `use` takes for
// granted.
template <typename Use>
bool with_json(const std::string& text, Use use) {
  try {
    Json json = Json::parse(text);
    use(json);
    return true;
  } catch (const Json::exception&) {
    return false;
  }
}

// What pandas' metadata says beyond the schema, other than a RangeIndex.
Json pandas_meaning(const std::string& text) {
  const auto index = columnar::RangeIndex::find(text);
  Json meaning = Json::object();
  const auto read = [&](Json& json) {
    for (const char* const name : {"index_columns", "attributes"}) {
      if (!json[name].empty()) meaning[name] = json[name];
    }
    for (Json& column : json["columns"]) {
      // Such as period[D], or Int64, which keeps integers exact beside nulls.
      const auto type = column["numpy_type"].get<std::string>();
      if (type.starts_with("period") || type.starts_with("Int") || type.starts_with("UInt"))
        meaning["types"][column["name"].dump()] = type;
      if (column["metadata"].contains("ordered") && column["metadata"]["ordered"] == true)
        meaning["ordered"].push_back(column["name"]);
      if (column["metadata"].contains("timezone"))
        meaning["zones"][column["name"].dump()] = column["metadata"]["timezone"];
    }
  };
  if (text.empty() || with_json(index ? index->json_without_index() : text, read)) return meaning;
  return text;
}

// A box has its lower corner and then its upper. One that crosses the antimeridian has them the
// other way round, and then no box is given.
Json merge_boxes(Json box, const Json& other) {
  if (box.size() != other.size()) return {};
  for (std::size_t low = 0, high = box.size() / 2; high < box.size(); ++low, ++high) {
    if (box[low] > box[high] || other[low] > other[high]) return {};
    box[low] = std::min(box[low], other[low]);
    box[high] = std::max(box[high], other[high]);
  }
  return box;
}

// An empty list stands for any type.
Json merge_geometry_types(const Json& types, const Json& other) {
  if (types.empty() || other.empty()) return Json::array();
  auto all = types.get<std::set<std::string>>();
  all.merge(other.get<std::set<std::string>>());
  return all;
}

// GeoParquet's metadata for the rows of two files. Nothing if they differ in more than their
// extent.
std::optional<std::string> merge_geo(const std::string& text, const std::string& other_text) {
  std::optional<std::string> merged;
  with_json(text, [&](Json& geo) {
    Json other = Json::parse(other_text);
    for (const auto& [name, column] : geo["columns"].items()) {
      Json& twin = other["columns"][name];
      const Json box = merge_boxes(column["bbox"], twin["bbox"]);
      const Json types = merge_geometry_types(column["geometry_types"], twin["geometry_types"]);
      for (Json* const side : {&column, &twin}) {
        (*side)["bbox"] = box;
        (*side)["geometry_types"] = types;
        if (box.is_null()) side->erase("bbox");
      }
    }
    if (geo["columns"] == other["columns"] && geo["primary_column"] == other["primary_column"])
      merged = geo.dump();
  });
  return merged;
}

std::shared_ptr<arrow::KeyValueMetadata> copy_of(
    const std::shared_ptr<const arrow::KeyValueMetadata>& pairs) {
  return pairs ? pairs->Copy() : std::make_shared<arrow::KeyValueMetadata>();
}

}  // namespace

bool is_ordered_in_pandas(const Input& input, const std::string& column) {
  const std::string text = input.key_value(columnar::RangeIndex::kMetadataKey);
  if (text.find("\"ordered\"") == std::string::npos) return false;
  Json meaning = pandas_meaning(text);
  return meaning.contains("ordered") &&
         std::count(meaning["ordered"].begin(), meaning["ordered"].end(), column) > 0;
}

KeyValues::KeyValues(const Input& first)
    : first_name_(first.name()),
      first_(copy_of(first.metadata().key_value_metadata())),
      first_schema_(first.manifest().origin_schema),
      pairs_(first_->Copy()) {}

KeyValues::KeyValues()
    : first_(copy_of(nullptr)),
      first_schema_(arrow::schema(arrow::FieldVector())),
      pairs_(first_->Copy()) {}

KeyValues::KeyValues(const KeyValues& other)
    : first_name_(other.first_name_),
      first_(other.first_),
      first_schema_(other.first_schema_),
      pairs_(other.pairs_->Copy()) {}

void KeyValues::merge(const Input& input, bool share_schema) {
  if (!first_schema_) first_schema_ = input.manifest().origin_schema;
  const auto theirs = copy_of(input.metadata().key_value_metadata());
  const auto both = first_->Merge(*theirs);
  for (const std::string& key : both->keys()) {
    const std::string first_value = first_->Get(key).ValueOr("");
    const std::string value = input.key_value(key);
    // Arrow's schema is compared field by field.
    if (value == first_value || key == kArrowSchemaKey) continue;
    if (key == columnar::RangeIndex::kMetadataKey &&
        pandas_meaning(value) == pandas_meaning(first_value))
      continue;
    const auto says_only_types = [](const std::string& text) {
      Json meaning = pandas_meaning(text);
      // A filter is enough to make pandas store the numbers of its rows. They stay, as a column.
      if (meaning.is_object() &&
          meaning.value("index_columns", Json()) == Json::array({"__index_level_0__"}))
        meaning.erase("index_columns");
      return meaning.is_object() &&
             meaning.size() == meaning.count("types") + meaning.count("zones");
    };
    const bool is_from_one_writer = share_schema && !value.empty() && !first_value.empty();
    const bool repeats_schema = key == columnar::RangeIndex::kMetadataKey
                                    ? says_only_types(value) && says_only_types(first_value)
                                    : std::ranges::count(kSchemaKeys, key) > 0;
    if (names_writer(key) || (repeats_schema && !is_from_one_writer)) {
      erase(key);
    } else if (const auto geo =
                   key == kGeoKey ? merge_geo(pairs_->Get(key).ValueOr(""), value) : std::nullopt) {
      set(key, *geo);
    } else {
      throw Error(ErrorCode::bad_input,
                  input.name() + " and " + first_name_ + " differ in their metadata " +
                      in_quotes(key) +
                      ", which may say what their columns mean; give both the same, or sort them "
                      "apart");
    }
  }
}

void KeyValues::set(const std::string& key, const std::string& value) {
  check(pairs_->Set(key, value));
}

void KeyValues::erase(std::string_view key) {
  if (pairs_->Contains(key)) check(pairs_->Delete(key));
}

void KeyValues::forget_extent() {
  with_json(pairs_->Get(kGeoKey).ValueOr(""), [&](Json& geo) {
    for (Json& column : geo["columns"]) {
      column.erase("bbox");
      if (column["geometry_types"].size() != 1) column["geometry_types"] = Json::array();
    }
    set(kGeoKey, geo.dump());
  });
}

void KeyValues::forget_columns() {
  for (const std::string_view key : kSchemaKeys) erase(key);
}

// Spark and Avro's readers would not see a column that their own schema lacks.
void KeyValues::add_column(const arrow::Field& field) {
  const arrow::Type::type id = field.type()->id();
  const std::string type = id == arrow::Type::INT64    ? "long"
                           : id == arrow::Type::DATE32 ? "date"
                           : id == arrow::Type::BOOL   ? "boolean"
                                                       : field.type()->ToString();
  // Spark reads Parquet's own schema where there is none of its kind.
  const bool has_name = id != arrow::Type::TIMESTAMP && !arrow::is_decimal(id);
  const std::string spark_schema = has_name ? pairs_->Get(kSparkSchemaKey).ValueOr("") : "";
  forget_columns();
  with_json(spark_schema, [&](Json& schema) {
    schema["fields"].push_back(
        {{"name", field.name()}, {"type", type}, {"nullable", true}, {"metadata", Json::object()}});
    set(kSparkSchemaKey, schema.dump());
  });
  if (!first_schema_) erase(kArrowSchemaKey);  // It did not fit the columns, but now it might.
}

// Arrow's stored schema has a second copy of the other pairs, which its readers prefer.
std::shared_ptr<const arrow::KeyValueMetadata> KeyValues::finish(
    const arrow::FieldVector& fields) const {
  if (!first_schema_) return pairs_->size() == 0 ? nullptr : pairs_;
  const auto copies = copy_of(first_schema_->metadata());
  for (const std::string& key : first_->keys()) {
    if (!pairs_->Contains(key) && copies->Contains(key)) check(copies->Delete(key));
  }
  for (const auto& [key, value] : pairs_->sorted_pairs()) {
    if (first_->Get(key).ValueOr("") != value) check(copies->Set(key, value));
  }
  const arrow::Schema schema(fields, copies);
  if (pairs_->Contains(kArrowSchemaKey) && schema.Equals(*first_schema_, /*check_metadata=*/true))
    return pairs_;
  const auto pairs = pairs_->Copy();
  const auto stored = checked(arrow::ipc::SerializeSchema(schema, arrow::system_memory_pool()));
  check(pairs->Set(kArrowSchemaKey, arrow::util::base64_encode(std::string_view(*stored))));
  return pairs;
}

}  // namespace spillway::parquet_files
