// The files that a sort or a check reads: what they hold, and how their records are ordered.
#pragma once

#include "libsort/engine/context.h"
#include "libsort/query/inputs/input_survey.h"
#include "libsort/records/record_reader.h"

namespace spillway {

// Fills in what `files` demand of a plan.
void add_demands(const std::vector<InputFile>& files, Demands& demands);

// Opens readers that share one format and one header.
class InputSet {
 public:
  enum class Use {
    sort,     // Files are read one after another, by many threads.
    one_each  // Each file has a reader of its own.
  };

  // Borrows all but `use`. An InputPosition counts the files from `first_file`.
  InputSet(Context& context, std::span<const InputFile> files, const RecordOptions& options,
           Use use, const WaitObserver& on_wait, std::size_t first_file = 0);

  [[nodiscard]] std::size_t size() const { return files_.size(); }
  [[nodiscard]] const InputView* view() const { return files_.empty() ? nullptr : files_[0].view; }
  [[nodiscard]] std::string first_name() const { return input_name(files_[0].path); }
  [[nodiscard]] const InputFormat& format() const { return format_; }
  [[nodiscard]] const Header& header() const { return header_; }
  Header& header() { return header_; }

  // These are for the binder. The format may change until a record has been read.
  void set_format(const InputFormat& format);
  // The reader that starts with the first file that is not empty.
  RecordReader& first();
  // Once that has read its header: shows `visit` the first records of each file that can be read
  // twice, until it returns false. Returns whether it has seen all the records that there are.
  bool for_each_start(const std::function<bool(std::string_view records)>& visit);

  // For a process that reads no records: adds the comments of the files after that one.
  void read_later_headers();
  // One more reader of all files, which leaves the header as it is.
  void read_again(const std::function<bool(const Chunk&)>& visit);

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
                                            std::size_t decoding_bytes, Header& header);
  std::unique_ptr<PieceSource> open_regular(const InputFile& file, IoQueue& queue,
                                            std::size_t decoding_bytes);
  std::unique_ptr<PieceSource> open_part(const InputFile& file, IoQueue& queue,
                                         std::size_t decoding_bytes);
  [[nodiscard]] std::unique_ptr<Decoder> make_late_decoder(const Codec& codec,
                                                           const PeekedSource& stored) const;
  std::unique_ptr<PieceSource> open_stream(const InputFile& file);
  [[nodiscard]] std::unique_ptr<PieceSource> pieces_of(std::shared_ptr<ByteSource> decoded,
                                                       const Codec& codec,
                                                       std::size_t budget_share) const;
  [[nodiscard]] std::vector<std::size_t> all_files() const;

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

  std::vector<std::unique_ptr<IoQueue>> queues_;
  std::size_t previewed_file_ = 0;
  std::shared_ptr<RecordReader> previewed_;
};

}  // namespace spillway
