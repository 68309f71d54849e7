#pragma once

#include <exception>

namespace spillway::parts {

// Work that has thrown has stopped halfway, so nothing may go on from there.
class FirstFailure {
 public:
  template <typename Action>
  auto guard(Action action) {
    if (failure_) std::rethrow_exception(failure_);
    try {
      return action();
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

 private:
  std::exception_ptr failure_;
};

}  // namespace spillway::parts
