// Divides the inputs of a sort into splits of about one size, each for one process to read.
#pragma once

#include <set>

#include "libsort/query/file_sort.h"
#include "libsort/query/inputs/input_view.h"

namespace spillway {

// Parts of one side that follow one another. Splits are in the order that one machine reads in.
struct InputSplit {
  std::size_t side = 0;
  std::vector<InputPart> parts;

  [[nodiscard]] std::uint64_t bytes() const;
};

class Splitter {
 public:
  // Borrows all. `sort` has bound the files.
  Splitter(FileSort& sort, const std::vector<InputFile>& files, const RecordOptions& options);

  // Of text, as far as that can be told without reading it.
  [[nodiscard]] std::uint64_t total_bytes() const { return total_bytes_; }
  [[nodiscard]] const InputFile& file_of(const InputSplit& split, const InputPart& part) const {
    return sides_[split.side][part.file];
  }

  // With a size of 0, each file is one.
  [[nodiscard]] std::vector<InputSplit> divide(std::uint64_t split_bytes) const;

  // For a split that could not be read. If a guessed cut may be to blame, or hides the number of a
  // line, it returns true, and divide() reads that file through from now on. The second time, that
  // goes for all files, so the maps start again at most twice.
  bool distrust(const InputSplit& split);
  // The same for the splits as they were read, if the blocks of a compressed file do not add up.
  bool distrust_blocks(std::span<const InputSplit> splits);

 private:
  using RowGroups = std::vector<InputView::RowGroup>;

  [[nodiscard]] std::uint64_t text_bytes(const InputFile& file) const;
  [[nodiscard]] std::vector<InputPart> parts_of(std::size_t side, std::size_t number,
                                                std::span<const std::uint64_t> wanted) const;
  [[nodiscard]] std::vector<InputPart> cut_text(std::size_t side, const InputFile& file,
                                                std::span<const std::uint64_t> wanted) const;
  [[nodiscard]] bool is_distrusted(const InputFile& file) const {
    return distrusts_all_ || distrusted_.contains(&file);
  }
  bool distrust(std::span<const InputFile* const> files);
  void give_positions(std::vector<InputSplit>& splits) const;

  FileSort& sort_;
  const RecordOptions& options_;
  const std::vector<std::span<const InputFile>> sides_;
  std::map<const InputFile*, RowGroups> row_groups_;
  std::uint64_t total_bytes_ = 0;
  std::set<const InputFile*> distrusted_;
  bool distrusts_all_ = false;
};

}  // namespace spillway
