// The engine, set up for a request to sort files.
#pragma once

#include "libsort/query/row_accounts.h"
#include "libsort/query/sinks/second_sort.h"
#include "libsort/query/sort_request.h"

#include <deque>

namespace spillway {

class Journal;

// 0 unless the size of every input is known.
std::uint64_t plain_bytes(const std::vector<InputFile>& files);

Plan plan_sort(const SortRequest& request, const std::vector<InputFile>& files,
               const Journal* journal = nullptr);

class FileSort {
 public:
  // Borrows all but the plan.
  FileSort(const SortRequest& request, const std::vector<InputFile>& files, Plan plan,
           Journal* journal = nullptr);
  ~FileSort();

  // Reads all input, and runs every merge but the last.
  void take_input(bool overwrites_input);
  // Or only brings it into the ring, in the chunks of an input of `input_bytes`.
  void collect(std::uint64_t input_bytes);
  // One of these two, after take_input(). The first commits the output.
  Stats write(OutputFiles& output);
  void print(const std::function<void(std::string_view)>& consume);

  // For a request with a next one, which has these `options`. The first is optional, and throws
  // what that one's binder would. The second follows write().
  void check_columns_of(const RecordOptions& options) const;
  [[nodiscard]] std::shared_ptr<const InputView> view_of_result() const;

  Context& context() { return context_; }
  Engine& engine() { return engine_; }
  // For a forecast of -m, in place of take_input(). It merges nothing.
  MergePlan plan_passes();

 private:
  [[nodiscard]] std::vector<Side> bind_sides();
  [[nodiscard]] std::optional<HilbertOrder> sample_curve();
  [[nodiscard]] bool must_see_rows(std::size_t side) const;
  void see_rows_again(std::size_t side);
  [[nodiscard]] std::uint64_t check_rows();
  void refuse_wide_table() const;
  void restore();
  void sort_again();
  void add_sorted(const std::vector<InputFile>& files);
  void warn_of_full_disk(std::uint64_t input_bytes) const;
  [[nodiscard]] bool sorts_again() const;
  [[nodiscard]] std::size_t printer_bytes();
  [[nodiscard]] std::size_t consumer_bytes();
  Engine& last_engine() { return second_ ? second_->engine() : engine_; }
  [[nodiscard]] OutputFormat output_format();
  [[nodiscard]] std::function<std::string(std::string_view)> partition_finder() const;
  void write_table(OutputFiles& output);
  Stats finish(OutputFiles& output);

  const SortRequest& request_;
  const std::vector<InputFile>& files_;
  Journal* const journal_;
  Context context_;
  std::deque<InputSet> inputs_;  // One for each side.
  const std::vector<Side> sides_;
  const std::optional<HilbertOrder> curve_;
  Pipeline pipeline_;
  Engine engine_;
  std::optional<SecondSort> second_;
  InputPosition start_;
  RowAccounts accounts_;
  std::once_flag has_header_;
  std::string header_;
  std::string footer_;
};

}  // namespace spillway
