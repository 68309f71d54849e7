// Turns the records that come out of a merge into those of the result.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "libsort/base/bytes.h"
#include "libsort/records/sorted_record.h"

namespace spillway {

// Takes the records that a printer makes, without their terminators.
class Emit {
 public:
  virtual ~Emit() = default;

  // A record in one or more parts, which need no slack.
  void operator()(std::span<const std::string_view> parts) {
    std::size_t size = 0;
    for (const std::string_view part : parts) size += part.size();
    ++records_;
    if (size >= static_cast<std::size_t>(limit_ - out_)) [[unlikely]] {
      return overflow(parts, size);
    }
    char* out = out_;
    for (const std::string_view part : parts) out = copy_exactly(out, part);
    *out = terminator_;
    out_ = out + terminator_bytes_;
  }
  void operator()(std::string_view record) { (*this)({&record, 1}); }

  // The same for whole records, each of which is what find(record) gives. Slack follows those.
  template <typename Find>
  void each(std::span<const SortedRecord> records, Find find) {
    while (!records.empty()) {
      const char terminator = terminator_;
      const std::size_t terminator_bytes = terminator_bytes_;
      const char* const limit = limit_;
      char* out = out_;
      std::size_t done = 0;
      for (; done < records.size(); ++done) {
        const std::string_view text = find(records[done].bytes());
        if (text.size() >= static_cast<std::size_t>(limit - out)) break;
        copy_with_slack(out, text.data(), text.size());
        out[text.size()] = terminator;
        out += text.size() + terminator_bytes;
      }
      out_ = out;
      records_ += done;
      if (done == records.size()) return;
      (*this)(find(records[done].bytes()));
      records = records.subspan(done + 1);
    }
  }

  [[nodiscard]] std::uint64_t records() const { return records_; }

 protected:
  // Takes a record of `size` bytes for which there is no room before limit_.
  virtual void overflow(std::span<const std::string_view> parts, std::size_t size) = 0;

  // Records go here, each with the terminator. Slack follows limit_.
  char* out_ = nullptr;
  char* limit_ = nullptr;
  char terminator_ = '\0';
  std::size_t terminator_bytes_ = 0;

 private:
  std::uint64_t records_ = 0;
};

// Each thread has its own.
class Printer {
 public:
  virtual ~Printer() = default;
  virtual void print(std::span<const SortedRecord> records, Emit& emit) = 0;
  // Gives what it has held back of the last key. Is called at least at the end of each slice.
  virtual void end_key(Emit& /*emit*/) {}
  // About the most that the next record can make it give.
  [[nodiscard]] virtual std::uint64_t most_bytes(std::size_t record_bytes) const {
    return record_bytes;
  }
};

// Empty where records are written as they are.
using PrinterFactory = std::function<std::unique_ptr<Printer>()>;

// For print(records, emit), which each thread gets a copy of.
template <typename Print>
PrinterFactory batch_printers(Print function) {
  class FunctionPrinter final : public Printer {
   public:
    explicit FunctionPrinter(Print function) : function_(std::move(function)) {}
    void print(std::span<const SortedRecord> records, Emit& emit) override {
      function_(records, emit);
    }

   private:
    Print function_;
  };
  return [function = std::move(function)] { return std::make_unique<FunctionPrinter>(function); };
}

// For a function that returns a part of a record.
template <typename Find>
PrinterFactory part_printers(Find find) {
  return batch_printers(
      [find](std::span<const SortedRecord> records, Emit& emit) { emit.each(records, find); });
}

// For a function that appends the text of a record to an empty string.
template <typename Append>
PrinterFactory text_printers(Append append) {
  return batch_printers([append = std::move(append), text = std::string()](
                            std::span<const SortedRecord> records, Emit& emit) mutable {
    for (const SortedRecord& record : records) {
      text.clear();
      append(record.bytes(), text);
      emit(text);
    }
  });
}

}  // namespace spillway
