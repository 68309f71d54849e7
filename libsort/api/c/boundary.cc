#include "libsort/api/c/boundary.h"

#include "libsort/base/errors.h"

// NOLINTNEXTLINE(readability-identifier-naming)
struct spillway_error {
  std::string message;
  int error_number = 0;
  std::string path;
};

namespace spillway::c {
namespace {

spillway_status status_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument:
      return SPILLWAY_INVALID_ARGUMENT;
    case ErrorCode::bad_input:
      return SPILLWAY_BAD_INPUT;
    case ErrorCode::corrupt:
      return SPILLWAY_CORRUPT;
    case ErrorCode::limit:
      return SPILLWAY_LIMIT;
    case ErrorCode::no_space:
      return SPILLWAY_NO_SPACE;
    case ErrorCode::no_memory:
      return SPILLWAY_NO_MEMORY;
    case ErrorCode::io:
      return SPILLWAY_IO;
    case ErrorCode::user_code:
      return SPILLWAY_USER_CODE;
    case ErrorCode::cancelled:
      return SPILLWAY_CANCELLED;
  }
  return SPILLWAY_IO;
}

spillway_status report(spillway_status status, const char* message, spillway_error** error,
                       int error_number = 0, std::string_view path = {}) noexcept {
  try {
    if (error != nullptr) *error = new spillway_error{message, error_number, std::string(path)};
  } catch (const std::bad_alloc&) {
    // A null error has a message too.
  }
  return status;
}

}  // namespace

spillway_status report_failure(spillway_error** error) noexcept {
  try {
    throw;
  } catch (const Error& failure) {
    return report(status_of(failure.code()), failure.what(), error, failure.error_number(),
                  failure.path());
  } catch (const std::bad_alloc&) {
    return report(SPILLWAY_NO_MEMORY, "out of memory", error);
  } catch (const std::length_error&) {
    return report(SPILLWAY_LIMIT, "a size is larger than memory can be", error);
  } catch (const std::exception& failure) {
    return report(SPILLWAY_USER_CODE, failure.what(), error);
  } catch (...) {
    return report(SPILLWAY_USER_CODE, "a callback threw an exception", error);
  }
}

std::uint64_t find_counter(const Stats& stats, const char* name) {
  auto counters = stats.counters;
  counters.insert({{"spills", stats.spills.size()},
                   {"merges", stats.merges.size()},
                   {"peak_temp_bytes", stats.peak_temp_bytes}});
  if (const auto found = counters.find(&given(name)); found != counters.end()) return found->second;
  std::string message = "unknown counter " + in_quotes(name) + "; the counters are";
  for (const auto& [known, value] : counters) message += " " + known;
  throw Error(ErrorCode::invalid_argument, message);
}

}  // namespace spillway::c

const char* spillway_error_message(const spillway_error* error) {
  return error != nullptr ? error->message.c_str() : "no message could be kept";
}

int spillway_error_number(const spillway_error* error) {
  return error != nullptr ? error->error_number : 0;
}

const char* spillway_error_path(const spillway_error* error) {
  return error != nullptr ? error->path.c_str() : "";
}

void spillway_error_free(spillway_error* error) { delete error; }

const char* spillway_version() { return SPILLWAY_VERSION; }
