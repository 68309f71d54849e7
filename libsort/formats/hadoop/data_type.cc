#include "libsort/formats/hadoop/data_type.h"

#include <vector>

#include "libsort/base/errors.h"
#include "libsort/base/spelling.h"

namespace spillway {
namespace {

const Writable& find_type(std::string_view name) {
  if (name.find('.') == std::string_view::npos) return find_writable(name);
  const Writable& type = writable_of_class(name);
  if (&type != &opaque_writable()) return type;
  std::vector<std::string_view> classes;
  for (const Writable& known : all_writables()) classes.push_back(known.hadoop_class);
  // Hadoop's ByteWritable is one letter from BytesWritable, and no misspelling of it.
  const std::string suggestion =
      name.ends_with(".ByteWritable") ? "" : suggest(name, classes, Prefixes::do_not_count);
  if (suggestion.empty()) return type;
  throw Error(ErrorCode::invalid_argument, "unknown type " + in_quotes(name) + suggestion);
}

}  // namespace

DataType::DataType(std::string_view name)
    : stored_(&find_type(name)),
      bare_(stored_),
      class_(is_opaque() ? name : stored_->hadoop_class) {
  if (stored_->name == "text") prefix_ = Prefix::vint;
  if (stored_->name == "bytes") prefix_ = Prefix::int32;
  if (prefix_ != Prefix::none) bare_ = &opaque_writable();
  is_byte_string_ = bare_ == &opaque_writable();
}

std::string_view DataType::print(std::string_view bare, std::string& scratch) const {
  if (is_text()) return bare;
  scratch.clear();
  bare_->print(bare, scratch);
  return scratch;
}

std::optional<std::string_view> DataType::parse(std::string_view text, std::string& scratch) const {
  if (is_text()) return text;
  scratch.clear();
  if (!bare_->parse(text, scratch)) return std::nullopt;
  return scratch;
}

}  // namespace spillway
