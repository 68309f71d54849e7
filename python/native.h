// What the parts of the module spillway._native share. spillway/_native.pyi declares it for Python.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <spillway/arrow.h>
#include <spillway/stats.h>

#include <chrono>
#include <future>
#include <thread>

namespace spillway::python {

namespace nb = nanobind;

constexpr SettingNames kSettingNames = {"memory", "temp_directories"};

// A column, whether it descends, and whether its nulls come first.
using KeyTuple = std::tuple<std::variant<std::string, std::size_t>, bool, bool>;
std::vector<ArrowKey> to_keys(const std::vector<KeyTuple>& tuples);

void define_batches(nb::module_& module);
void define_files(nb::module_& module);
void define_pairs(nb::module_& module);

nb::dict to_dict(const Stats& stats);

constexpr std::chrono::milliseconds kSignalInterval(50);

// Runs Python's signal handlers now and then, for a thread that has released the GIL. Python runs
// them on its main thread alone, and others might deadlock in asking for the GIL.
class SignalCheck {
 public:
  // With the GIL.
  SignalCheck();

  // Throws nb::python_error if a handler has raised.
  void operator()();

 private:
  const unsigned long main_thread_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

// Without the GIL: runs `work` on a thread of its own, and calls cancel() if a signal's handler
// raises.
template <typename Work, typename Cancel>
auto interruptibly(SignalCheck& check_signals, Work work, Cancel cancel) {
  auto result = std::async(std::launch::async, work);
  try {
    while (result.wait_for(kSignalInterval) == std::future_status::timeout) check_signals();
  } catch (...) {
    cancel();
    throw;
  }
  return result.get();
}

}  // namespace spillway::python
