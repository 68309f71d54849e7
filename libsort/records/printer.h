// Turns the records that come out of a merge into those of the result.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace spillway {

// Takes the records that a printer makes, without their terminators. They need no slack.
class Emit {
 public:
  using Take = std::function<void(std::string_view)>;

  explicit Emit(Take record, Take part = {}) : record_(std::move(record)), part_(std::move(part)) {}

  void operator()(std::string_view record) const { record_(record); }
  // Appends `text` to the record that `start` has so far. What is long may go ahead instead, so
  // that it is not copied: `start` then has only the rest.
  void append(std::string_view text, std::string& start) const {
    constexpr std::size_t kMostCopiedBytes = 256 << 10;
    if (!part_ || start.size() + text.size() <= kMostCopiedBytes) {
      start += text;
      return;
    }
    part_(start);
    part_(text);
    start.clear();
  }

 private:
  Take record_;
  Take part_;
};

// Each thread has its own.
class Printer {
 public:
  virtual ~Printer() = default;

  virtual void print(std::string_view record, const Emit& emit) = 0;
  // Is called after the last record of each key, if the merge keeps keys whole, and perhaps again.
  virtual void end_key(const Emit& /*emit*/) {}
};

// Empty where records are written as they are.
using PrinterFactory = std::function<std::unique_ptr<Printer>()>;

// For a function from a record and an empty buffer to the text, which may lie in either.
template <typename Print>
PrinterFactory printers_of(Print function) {
  class FunctionPrinter final : public Printer {
   public:
    explicit FunctionPrinter(Print function) : function_(std::move(function)) {}

    void print(std::string_view record, const Emit& emit) override {
      buffer_.clear();
      emit(function_(record, buffer_));
    }

   private:
    Print function_;
    std::string buffer_;
  };
  return [function = std::move(function)] { return std::make_unique<FunctionPrinter>(function); };
}

}  // namespace spillway
