// The files that a sort or a check reads: what they hold, and how their records are ordered.
#pragma once

#include "libsort/engine/context.h"
#include "libsort/query/inputs/input_survey.h"
#include "libsort/query/pipeline.h"

namespace spillway {

// Fills in what `files` demand of a plan.
void add_demands(const std::vector<InputFile>& files, Demands& demands);

// Opens readers that share one format, one header and one layout. Those depend on what a table
// looks like, so the constructor reads the start of the first file that is not empty.
class InputSet {
 public:
  enum class Use {
    sort,     // Files are read one after another, by many threads.
    one_each  // Each file has a reader of its own.
  };

  // Borrows all but `use`. An InputPosition counts the files from `first_file`.
  InputSet(Context& context, std::span<const InputFile> files, const RecordOptions& options,
           Use use, const WaitObserver& on_wait, std::size_t first_file = 0);

  [[nodiscard]] Side side() { return {input_layout_, format_, header_}; }
  [[nodiscard]] const InputFormat& format() const { return format_; }
  [[nodiscard]] const std::string& header() const { return header_.text(); }
  // What follows the last record. It is known once that has been read.
  [[nodiscard]] std::string_view footer() const {
    return {&kEndOfFileMark, header_.has_end_mark ? 1U : 0U};
  }

  // Whether a path into JSON has yet to be found in a record.
  [[nodiscard]] bool lacks_paths() const {
    return input_layout_.path_check && !input_layout_.path_check->has_found_all();
  }
  // Reads the files until all are found, for a sort that is going to skip some of their records.
  void look_for_paths();
  // Once all records have been read. Throws Error (bad_input).
  void refuse_absent_paths() const {
    if (lacks_paths()) input_layout_.path_check->refuse_absent();
  }

  // For Use::sort: readers that cover all files between them. There are several only if that lets
  // compressed files be decoded side by side, and `order` does not show how ties arrived.
  std::vector<std::shared_ptr<RecordReader>> open_all(const Order& order);

  // For Use::one_each.
  std::shared_ptr<RecordReader> open(std::size_t file);
  [[nodiscard]] std::size_t reader_bytes(std::size_t file) const;
  // Whether its records can be found from any offset, and are short enough to search among.
  [[nodiscard]] bool is_seekable(std::size_t file) const;

 private:
  std::shared_ptr<RecordReader> make_reader(std::vector<std::size_t> files, IoQueue& queue,
                                            std::size_t decoding_bytes);
  std::unique_ptr<PieceSource> open_regular(const InputFile& file, IoQueue& queue,
                                            std::size_t decoding_bytes);
  [[nodiscard]] std::unique_ptr<Decoder> make_late_decoder(const Codec& codec,
                                                           const PeekedSource& stored) const;
  std::unique_ptr<PieceSource> open_stream(const InputFile& file);
  [[nodiscard]] std::unique_ptr<PieceSource> pieces_of(std::shared_ptr<ByteSource> decoded,
                                                       const Codec& codec,
                                                       std::size_t budget_share) const;
  [[nodiscard]] std::vector<std::size_t> all_files() const;
  void open_first();

  Context& context_;
  const std::span<const InputFile> files_;
  const std::size_t first_file_;
  const RecordOptions& options_;
  const Use use_;
  const WaitObserver& on_wait_;
  PieceLayout layout_;
  std::size_t late_decoder_bytes_;  // For a pipe whose codec the plan could not know.
  std::size_t late_decoder_share_ =
      kLongRecordShare;  // That is at least the budget divided by this.
  InputFormat format_;
  Header header_;
  InputLayout input_layout_;
  std::vector<std::unique_ptr<IoQueue>> queues_;
  std::size_t previewed_file_ = 0;
  std::shared_ptr<RecordReader> previewed_;
};

}  // namespace spillway
