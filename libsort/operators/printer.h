// Turns the records that come out of a merge into those of the result.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

namespace spillway {

// Takes a record without its terminator. It needs no slack.
using Emit = std::function<void(std::string_view)>;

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
