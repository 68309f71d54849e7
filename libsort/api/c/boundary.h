// What all functions of the C API share: the way in for pointers, and the way out for exceptions.
#pragma once

#include <spillway/c.h>
#include <spillway/key.h>
#include <spillway/sorter.h>

#include <type_traits>

#include "libsort/engine/pair_rules.h"

namespace spillway::c {

// Owns what a Host points to. Whatever is made from the options keeps a copy for as long as it
// lives.
struct HostHooks {
  std::shared_ptr<ThreadPool> pool;
  std::shared_ptr<Allocator> allocator;
  std::shared_ptr<Io> io;
};

}  // namespace spillway::c

// NOLINTNEXTLINE(readability-identifier-naming)
struct spillway_options {
  spillway::SorterOptions sorter;
  spillway::c::HostHooks hooks;
};

namespace spillway::c {

// For the exception that is being handled.
spillway_status report_failure(spillway_error** error) noexcept;

// Runs `action`, which returns a status or nothing.
template <typename Action>
spillway_status attempt(spillway_error** error, Action action) noexcept {
  if (error != nullptr) *error = nullptr;
  try {
    if constexpr (std::is_void_v<decltype(action())>) {
      action();
      return SPILLWAY_OK;
    } else {
      return action();
    }
  } catch (...) {
    return report_failure(error);
  }
}

template <typename T>
T& given(T* pointer) {
  require(pointer != nullptr, "a pointer that is needed is null");
  return *pointer;
}

// Leaves *handle null if it fails.
template <typename Handle, typename Make>
spillway_status create(Handle** handle, spillway_error** error, Make make) noexcept {
  return attempt(error, [&] {
    given(handle) = nullptr;
    *handle = make();
  });
}

template <typename T>
std::span<T> span_of(T* items, std::size_t count) {
  return {count == 0 ? nullptr : &given(items), count};
}

inline std::string_view view_of(const void* bytes, std::size_t size) {
  return {size == 0 ? "" : &given(static_cast<const char*>(bytes)), size};
}

inline Record from_c(const spillway_record& record) {
  return {view_of(record.key, record.key_size), view_of(record.value, record.value_size),
          record.partition};
}

inline spillway_record to_c(const Record& record) {
  return {record.key.data(), record.key.size(), record.value.data(), record.value.size(),
          record.partition};
}

ColumnOrder order_of(std::uint32_t bits);

std::uint64_t find_counter(const Stats& stats, const char* name);

}  // namespace spillway::c
