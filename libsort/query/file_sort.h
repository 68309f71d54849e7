// The engine, set up for a request to sort files.
#pragma once

#include "libsort/engine/run_export.h"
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
  // Borrows all but the plan. With a binding, the files are parts of those that it was made for.
  FileSort(const SortRequest& request, const std::vector<InputFile>& files, Plan plan,
           Journal* journal = nullptr, const Binding* binding = nullptr);
  ~FileSort();

  // Reads all input, and runs every merge but the last.
  void take_input(bool overwrites_input);
  // Or only brings it into the ring, in the chunks of an input of `input_bytes`.
  void collect(std::uint64_t input_bytes);
  // Or takes runs that other processes have exported, which `import` gives to the engine. If they
  // `are_reordered`, they came out of a second sort.
  void take_runs(const std::function<Extent(Engine&)>& import, bool are_reordered);
  // One of these three. The first commits the output, and the last may follow collect() too.
  Stats write(OutputFiles& output);
  void print(const std::function<void(std::string_view)>& consume);
  std::pair<ExportedRun, Stats> export_run(const RunExport& how);

  // For a sort that is spread over processes, of which one has bound the inputs.
  [[nodiscard]] Binding binding() const;
  [[nodiscard]] const Pipeline& pipeline() const { return pipeline_; }
  InputSet& inputs(std::size_t side) { return inputs_[side]; }
  void refuse_wide_table() const;
  // Once the findings of all rows are in.
  void refuse_absent_paths() const;
  void surround_result(std::string header, std::string footer);

  // For a request with a next one, which has these `options`. The first is optional, and throws
  // what that one's binder would. The second follows write().
  void check_columns_of(const RecordOptions& options) const;
  [[nodiscard]] std::shared_ptr<const InputView> view_of_result() const;

  Context& context() { return context_; }
  Engine& engine() { return engine_; }
  // For a forecast of -m, in place of take_input(). It merges nothing.
  MergePlan plan_passes();

 private:
  [[nodiscard]] std::vector<Side> bind_sides(const Binding* binding);
  [[nodiscard]] std::optional<HilbertOrder> sample_curve(const Binding* binding);
  [[nodiscard]] bool must_see_rows(std::size_t side) const;
  void see_rows_again(std::size_t side);
  [[nodiscard]] std::uint64_t check_rows();
  void restore();
  void end_input();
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
  Stats finish(const std::function<void()>& commit);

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
  bool is_surrounded_ = false;  // Those two have been given.
};

}  // namespace spillway
