#include "libsort/io/commit_record.h"

#include <array>
#include <filesystem>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/io/paths.h"

namespace spillway {
namespace {

constexpr std::string_view kCommitHeader = "spillway commit 1\n";
constexpr std::array<std::string_view, 3> kActionNames = {"remove", "rename", "copy"};

std::string encode_stamp(const std::optional<FileStamp>& stamp) {
  if (!stamp) return "";
  return std::to_string(stamp->size_bytes) + " " + std::to_string(stamp->modified_seconds) + " " +
         std::to_string(stamp->modified_nanoseconds);
}

// Nothing unless it is three numbers.
std::optional<FileStamp> decode_stamp(std::string_view text) {
  FileStamp stamp;
  for (std::int64_t* const number :
       {&stamp.size_bytes, &stamp.modified_seconds, &stamp.modified_nanoseconds}) {
    consume(text, " ");
    const auto [end, error] = std::from_chars(text.begin(), text.end(), *number);
    if (error != std::errc()) return std::nullopt;
    text = {end, text.end()};
  }
  return text.empty() ? std::optional(stamp) : std::nullopt;
}

}  // namespace

std::string encode_commit_record(const CommitRecord& record, const std::string& path) {
  const std::filesystem::path directory = directory_of(path);
  std::string text(kCommitHeader);
  const auto add = [&](std::string_view field) { text.append(field) += '\0'; };
  const auto add_path = [&](const std::filesystem::path& name) {
    add(name.empty() ? "" : name.lexically_relative(directory).native());
  };
  if (!record.pointer.empty()) {
    add("see");
    add_path(record.pointer);
  }
  for (const CommitStep& step : record.steps) {
    add(kActionNames.at(static_cast<std::size_t>(step.action)));
    add_path(step.target);
    add_path(step.draft);
    add(encode_stamp(step.stamp));
  }
  if (record.is_committed) text += kCommitMark;
  return text;
}

CommitRecord decode_commit_record(std::string_view text, const std::string& path) {
  const auto unreadable = [&] {
    return Error(ErrorCode::corrupt,
                 in_quotes(path) +
                     " marks an unfinished commit, but is damaged or from a later version of "
                     "Spillway; run that version on these files, or restore them and remove it",
                 0, path);
  };
  const std::filesystem::path directory = directory_of(path);
  const auto resolve = [&](std::string_view name) {
    return name.empty() ? std::string() : (directory / name).lexically_normal().native();
  };
  CommitRecord record;
  if (kCommitHeader.starts_with(text)) return record;
  if (!consume(text, kCommitHeader)) throw unreadable();
  const std::vector<std::string_view> all = split(text, '\0');
  std::span fields = std::span(all).first(all.size() - 1);  // The last has no terminator.
  if (fields.size() == 2 && fields[0] == "see") return {.pointer = resolve(fields[1])};
  for (; fields.size() >= 4; fields = fields.subspan(4)) {
    const auto* const action = std::ranges::find(kActionNames, fields[0]);
    const std::optional<FileStamp> stamp = decode_stamp(fields[3]);
    if (action == kActionNames.end() || (!stamp && !fields[3].empty())) throw unreadable();
    record.steps.push_back({static_cast<CommitStep::Action>(action - kActionNames.begin()),
                            resolve(fields[1]), resolve(fields[2]), stamp});
  }
  record.is_committed = fields.size() == 1 && fields[0] == "commit";
  return record;
}

}  // namespace spillway
