// The engine, set up for a request to sort files.
#pragma once

#include "libsort/sort/engine.h"
#include "libsort/sort/sort_files.h"

namespace spillway {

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
  // After take_input(). Commits the output.
  Stats write(OutputFile& output);

  Context& context() { return context_; }
  Engine& engine() { return engine_; }

 private:
  void restore();
  void add_sorted(const std::vector<InputFile>& files);
  void warn_of_full_disk(std::uint64_t input_bytes) const;
  void spell_count(std::string_view record, std::string& text) const;

  const SortRequest& request_;
  const std::vector<InputFile>& files_;
  Context context_;
  InputSet inputs_;
  const Schema schema_;
  const std::unique_ptr<Combiner> combiner_;
  Engine engine_;
  InputPosition start_;
};

}  // namespace spillway
