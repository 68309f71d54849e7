#include "libsort/query/spread/splitter.h"

#include "libsort/query/spread/file_cutter.h"

namespace spillway {
namespace {

constexpr std::uint64_t kUsualCompression = 4;

std::vector<InputPart> cut_row_groups(std::span<const InputView::RowGroup> groups,
                                      std::span<const std::uint64_t> wanted) {
  std::vector<InputPart> parts(1);
  std::uint64_t bytes = 0;
  std::uint64_t rows = 0;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const std::size_t due =
        std::ranges::upper_bound(wanted, bytes + groups[group].bytes / 2) - wanted.begin();
    wanted = wanted.subspan(due);
    if (due > 0 && group > 0) {
      parts.back().end = {group};
      parts.push_back({.begin = {group}, .line = rows + 1});
    }
    parts.back().bytes += groups[group].bytes;
    bytes += groups[group].bytes;
    rows += groups[group].rows;
  }
  return parts;
}

}  // namespace

std::uint64_t InputSplit::bytes() const {
  std::uint64_t bytes = 0;
  for (const InputPart& part : parts) bytes += part.bytes;
  return bytes;
}

Splitter::Splitter(FileSort& sort, const std::vector<InputFile>& files,
                   const RecordOptions& options)
    : sort_(sort), options_(options), sides_(split_sides(files, options)) {
  for (const std::span<const InputFile> side : sides_) {
    for (const InputFile& file : side) {
      if (file.view != nullptr && file.view->list_row_groups)
        row_groups_[&file] = file.view->list_row_groups(&file - side.data());
      total_bytes_ += text_bytes(file);
    }
  }
}

std::uint64_t Splitter::text_bytes(const InputFile& file) const {
  const auto groups = row_groups_.find(&file);
  if (groups == row_groups_.end())
    return file.size_bytes.value_or(0) * (file.codec != nullptr ? kUsualCompression : 1);
  std::uint64_t bytes = 0;
  for (const InputView::RowGroup& group : groups->second) bytes += group.bytes;
  return bytes;
}

std::vector<InputSplit> Splitter::divide(std::uint64_t split_bytes) const {
  // The sequences at the ends of GFF files become one appendix, which only one reader can make.
  if (sort_.inputs(0).format().make_appendix_finder) split_bytes = total_bytes_ + kGiB;
  const std::uint64_t slack = split_bytes / 16;
  std::vector<InputSplit> splits;
  for (std::size_t side = 0; side < sides_.size(); ++side) {
    splits.push_back({side});
    std::uint64_t filled = 0;
    for (std::size_t number = 0; number < sides_[side].size(); ++number) {
      const std::uint64_t bytes = text_bytes(sides_[side][number]);
      std::vector<std::uint64_t> wanted;
      for (std::uint64_t at = minus(split_bytes, filled); split_bytes > 0 && at + slack < bytes;
           at += split_bytes) {
        if (at > slack) wanted.push_back(at);
      }
      for (InputPart& part : parts_of(side, number, wanted)) {
        const bool is_full =
            split_bytes == 0 || !part.starts_file() || filled + part.bytes / 2 > split_bytes;
        if (is_full && !splits.back().parts.empty()) {
          splits.push_back({side});
          filled = 0;
        }
        part.file = number;
        filled += part.bytes;
        splits.back().parts.push_back(part);
      }
    }
  }
  give_positions(splits);
  return splits;
}

// `wanted` has the offsets in its text at which it should be cut.
std::vector<InputPart> Splitter::parts_of(std::size_t side, std::size_t number,
                                          std::span<const std::uint64_t> wanted) const {
  const InputFile& file = sides_[side][number];
  // A random order goes by the offsets of the rows in the text, which only a plain file tells.
  const bool is_plain = file.codec == nullptr && (file.view == nullptr || !file.view->open);
  if (wanted.empty() || (options_.shuffles_at_once() && !is_plain))
    return {{.bytes = text_bytes(file)}};
  return row_groups_.contains(&file) ? cut_row_groups(row_groups_.at(&file), wanted)
                                     : cut_text(side, file, wanted);
}

std::vector<InputPart> Splitter::cut_text(std::size_t side, const InputFile& file,
                                          std::span<const std::uint64_t> wanted) const {
  Context& context = sort_.context();
  const bool is_rewritten = file.view != nullptr && file.view->stored_format;
  const FileCutter cutter(
      file, is_rewritten ? *file.view->stored_format : sort_.inputs(side).format(), context.plan);
  const std::uint64_t scale = file.codec != nullptr ? kUsualCompression : 1;
  std::vector<std::uint64_t> offsets;
  for (const std::uint64_t at : wanted) {
    if (at / scale > (offsets.empty() ? 0 : offsets.back())) offsets.push_back(at / scale);
  }
  std::vector<FileCutter::Found> cuts;
  if (cutter.can_cut() && is_distrusted(file)) {
    context.meter.begin_phase("scan", file.codec != nullptr ? 0 : text_bytes(file));
    cuts = cutter.scan(offsets, [&](std::size_t bytes) { context.meter.advance(bytes); });
  } else if (cutter.can_cut()) {
    cuts = cutter.guess(offsets);
  }

  std::vector<InputPart> parts(1);
  std::uint64_t done = 0;
  for (const auto& [cut, line] : cuts) {
    const std::uint64_t at = std::clamp(cut.stored * scale + cut.plain, done, text_bytes(file));
    parts.back().end = cut;
    parts.back().bytes = at - std::exchange(done, at);
    parts.push_back({.begin = cut, .line = line});
  }
  parts.back().bytes = text_bytes(file) - done;
  return parts;
}

// Elsewhere than in a random order, positions only have to ascend.
void Splitter::give_positions(std::vector<InputSplit>& splits) const {
  std::size_t count = 0;
  for (const InputSplit& split : splits) count += split.parts.size();
  std::size_t number = 0;
  for (InputSplit& split : splits) {
    for (InputPart& part : split.parts) {
      part.position = options_.shuffles_at_once() ? first_position(part.file, sides_[0].size()) +
                                                        part.begin.stored + part.begin.plain
                                                  : first_position(number++, count);
    }
  }
}

bool Splitter::distrust(std::span<const InputFile* const> files) {
  if (files.empty()) return false;
  distrusts_all_ = !distrusted_.empty();
  distrusted_.insert(files.begin(), files.end());
  return true;
}

bool Splitter::distrust(const InputSplit& split) {
  std::vector<const InputFile*> files;
  for (const InputPart& part : split.parts) {
    const InputFile& file = file_of(split, part);
    if (!part.is_whole() && !row_groups_.contains(&file) && !is_distrusted(file))
      files.push_back(&file);
  }
  return distrust(files);
}

bool Splitter::distrust_blocks(std::span<const InputSplit> splits) {
  std::vector<const InputFile*> files;
  std::optional<RangeChecker> checker;
  for (const InputSplit& split : splits) {
    for (const InputPart& part : split.parts) {
      const InputFile& file = file_of(split, part);
      if (part.is_whole() || file.codec == nullptr) continue;
      if (part.starts_file()) checker.emplace(input_name(file.path));
      try {
        if (checker) checker->add(part.decoded);
        if (checker && !part.end) checker->finish();
      } catch (const Error&) {
        if (is_distrusted(file)) throw;
        files.push_back(&file);
        checker.reset();
      }
    }
  }
  return distrust(files);
}

}  // namespace spillway
