#include <charconv>

#include "libsort/api/c/boundary.h"
#include "libsort/base/errors.h"

using namespace spillway;
using namespace spillway::c;

// NOLINTBEGIN(readability-identifier-naming)
struct spillway_budget {
  std::shared_ptr<MemoryBudget> shared;
};

struct spillway_value {
  std::string& bytes;
};
// NOLINTEND(readability-identifier-naming)

namespace {

template <typename Number>
Number parse(std::string_view name, std::string_view text) {
  Number number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  if (failure == std::errc() && end == text.end()) return number;
  throw Error(ErrorCode::invalid_argument,
              "invalid value " + in_quotes(text) + " for " + std::string(name) +
                  "; it takes a decimal number of at most " + std::to_string(Number(-1)));
}

void set(SorterOptions& options, std::string_view name, std::string_view value) {
  if (name == "memory_bytes") {
    options.settings.memory_bytes = parse<std::size_t>(name, value);
  } else if (name == "threads") {
    options.settings.threads = parse<unsigned>(name, value);
  } else if (name == "partitions") {
    options.partitions = parse<std::uint32_t>(name, value);
  } else if (name == "producers") {
    options.producers = parse<unsigned>(name, value);
  } else if (name == "readers") {
    options.readers = parse<unsigned>(name, value);
  } else if (name == "rewindable") {
    require(value == "0" || value == "1", "rewindable takes 0 or 1");
    options.rewindable = value == "1";
  } else if (name == "limit") {
    options.limit = parse<std::uint64_t>(name, value);
  } else if (name == "temp_directory") {
    options.settings.temp_directories.emplace_back(value);
  } else {
    options.settings.set(name, value);
  }
}

}  // namespace

spillway_status spillway_budget_new(size_t total_bytes, spillway_budget** budget,
                                    spillway_error** error) {
  return create(budget, error,
                [&] { return new spillway_budget{std::make_shared<MemoryBudget>(total_bytes)}; });
}

size_t spillway_budget_used_bytes(const spillway_budget* budget) {
  return budget != nullptr ? budget->shared->used_bytes() : 0;
}

void spillway_budget_free(spillway_budget* budget) { delete budget; }

spillway_status spillway_value_set(spillway_value* value, const void* bytes, size_t size,
                                   spillway_error** error) {
  return attempt(error, [&] { given(value).bytes = view_of(bytes, size); });
}

spillway_status spillway_options_new(spillway_options** options, spillway_error** error) {
  return create(options, error, [] { return new spillway_options; });
}

spillway_status spillway_options_set(spillway_options* options, const char* name, const char* value,
                                     spillway_error** error) {
  return attempt(error, [&] { set(given(options).sorter, &given(name), &given(value)); });
}

spillway_status spillway_options_set_budget(spillway_options* options, spillway_budget* budget,
                                            spillway_error** error) {
  return attempt(error, [&] { given(options).sorter.budget = given(budget).shared; });
}

spillway_status spillway_options_set_comparator(spillway_options* options,
                                                spillway_compare_fn compare, void* user,
                                                spillway_error** error) {
  return attempt(error, [&] {
    require(compare != nullptr, "the comparator is null");
    given(options).sorter.comparator = [compare, user](std::string_view a, std::string_view b) {
      return compare(user, a.data(), a.size(), b.data(), b.size());
    };
  });
}

spillway_status spillway_options_set_combiner(spillway_options* options,
                                              spillway_combine_fn combine, void* user,
                                              spillway_error** error) {
  return attempt(error, [&] {
    require(combine != nullptr, "the combiner is null");
    given(options).sorter.combiner = [combine, user](std::string_view key, std::string& value,
                                                     std::string_view next) {
      spillway_value result{value};
      if (const int status = combine(user, key.data(), key.size(), value.data(), value.size(),
                                     next.data(), next.size(), &result)) {
        throw Error(ErrorCode::user_code, "the combiner returned " + std::to_string(status));
      }
    };
  });
}

spillway_status spillway_options_set_key_prefix(spillway_options* options,
                                                spillway_prefix_fn prefix, void* user,
                                                spillway_error** error) {
  return attempt(error, [&] {
    require(prefix != nullptr, "the function for prefixes is null");
    given(options).sorter.key_prefix = [prefix, user](std::string_view key) {
      return prefix(user, key.data(), key.size());
    };
  });
}

spillway_status spillway_options_set_drop_if(spillway_options* options, spillway_drop_fn drop,
                                             void* user, spillway_error** error) {
  return attempt(error, [&] {
    require(drop != nullptr, "the function that drops records is null");
    given(options).sorter.drop_if = [drop, user](std::string_view key, std::string_view value) {
      return drop(user, key.data(), key.size(), value.data(), value.size()) != 0;
    };
  });
}

void spillway_options_free(spillway_options* options) { delete options; }
