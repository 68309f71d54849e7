#include "libsort/io/output_names.h"

#include <spillway/codec.h>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/io/signatures.h"

namespace spillway {
namespace {

struct FormatName {
  std::string_view extension;
  std::string_view magic;  // Empty for text.
};

// clang-format off
constexpr FormatName kFormatNames[] = {
    {".parquet", "PAR"}, {".parq", "PAR"}, {".pq", "PAR"}, {".orc", "ORC"}, {".avro", "Obj\1"},
    {".arrow", "ARROW1"}, {".feather", "ARROW1"}, {".xlsx", "PK"}, {".xls", "\xD0\xCF"},
    {".zip", "PK"}, {".7z", "7z"}, {".bam", "BAM\1"}, {".cram", "CRAM"}, {".bcf", "BCF\2"},
    {".seq", "SEQ"},
    {".csv"}, {".tsv"}, {".psv"}, {".txt"}, {".log"}, {".json"}, {".jsonl"}, {".ndjson"}, {".xml"},
    {".html"}, {".sql"}, {".sam"}, {".vcf"}, {".bed"}, {".gff"}, {".gff3"}, {".gtf"}, {".pairs"}};
// clang-format on

const FormatName* find_format_name(std::string_view path) {
  std::string name(path);
  std::ranges::transform(name, name.begin(), ascii_lower);
  if (codec_for_path(name).id != 0) name.erase(name.rfind('.'));
  const auto* const found = std::ranges::find_if(
      kFormatNames, [&](const FormatName& format) { return name.ends_with(format.extension); });
  return found == std::end(kFormatNames) ? nullptr : found;
}

// `result` says what the output is, or is empty.
Error no_conversion_error(std::string_view path, std::string_view result,
                          std::string_view extension) {
  return {ErrorCode::invalid_argument,
          "cannot write " + in_quotes(path) + ": " +
              (result.empty() ? "" : "the result is " + std::string(result) + ", and ") +
              "there is no conversion to " + std::string(extension) +
              "; give the output another extension"};
}

}  // namespace

bool has_text_name(std::string_view path) {
  const FormatName* const named = find_format_name(path);
  return named != nullptr && named->magic.empty();
}

std::string_view format_extension(std::string_view path) {
  const FormatName* const named = find_format_name(path.substr(0, path.find_last_not_of('/') + 1));
  return named != nullptr ? named->extension : "";
}

void refuse_other_text_name(std::string_view path, bool is_json) {
  const std::string_view extension = format_extension(path);
  if (is_json ? !extension.ends_with("sv") : extension.find("json") == extension.npos) return;
  throw no_conversion_error(path, is_json ? "JSON Lines" : "CSV", extension);
}

void refuse_misleading_name(std::string_view path, std::string_view head) {
  const FormatName* const named = find_format_name(path);
  if (named == nullptr) return;
  const BinaryFormat* const found = find_container(head);
  if (named->magic.empty() ? found == nullptr : found != nullptr && head.starts_with(named->magic))
    return;
  throw no_conversion_error(path, found ? found->description : "", named->extension);
}

}  // namespace spillway
