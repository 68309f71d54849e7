// The files that a sort or a check reads: what they hold, and how their records are ordered.
#pragma once

#include <sys/stat.h>

#include "libsort/records/record_reader.h"
#include "libsort/sort/context.h"
#include "libsort/sort/record_format.h"

namespace spillway {

struct InputFile {
  std::string path;              // "-" is standard input.
  const Codec* codec = nullptr;  // Null if it is not compressed.
  dev_t device = 0;
  ino_t inode = 0;
  std::optional<std::uint64_t> size_bytes;  // As stored, if it is a regular file.
};

// Finds a missing or unreadable input before any work is done, without opening a pipe.
std::vector<InputFile> survey(const std::vector<std::string>& paths, const RecordOptions& options);

// Fills in what `files` demand of a plan.
void add_demands(const std::vector<InputFile>& files, Demands& demands);

// Opens readers that share one format, one header and one order. Those depend on what a table looks
// like, so the constructor reads the start of the first file that is not empty.
class InputSet {
 public:
  enum class Use {
    sort,     // Files are read one after another, by many threads.
    one_each  // Each file has a reader of its own.
  };

  // Borrows the first three.
  InputSet(Context& context, const std::vector<InputFile>& files, const RecordOptions& options,
           Use use);

  [[nodiscard]] const Order& order() const { return order_; }
  [[nodiscard]] const InputFormat& format() const { return format_; }
  [[nodiscard]] const std::string& header() const { return header_.text; }
  // What follows the last record. It is known once that has been read.
  [[nodiscard]] std::string_view footer() const {
    return {&kEndOfFileMark, header_.has_end_mark ? 1U : 0U};
  }

  // For Use::sort: readers that cover all files between them. There are several only if that lets
  // compressed files be decoded side by side, and the order of records that tie cannot be seen.
  std::vector<std::shared_ptr<RecordReader>> open_all();

  // For Use::one_each.
  std::shared_ptr<RecordReader> open(std::size_t file);
  [[nodiscard]] std::size_t reader_bytes(std::size_t file) const;

 private:
  std::shared_ptr<RecordReader> make_reader(const std::vector<std::size_t>& files, IoQueue& queue,
                                            std::size_t decoding_bytes);
  [[nodiscard]] std::vector<std::size_t> all_files() const;
  void open_first();

  Context& context_;
  const std::vector<InputFile>& files_;
  const Use use_;
  PieceLayout layout_;
  InputFormat format_;
  Header header_;
  Order order_;
  std::vector<std::unique_ptr<IoQueue>> queues_;
  std::size_t previewed_file_ = 0;
  std::shared_ptr<RecordReader> previewed_;
};

}  // namespace spillway
