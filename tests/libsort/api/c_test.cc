#include <gmock/gmock.h>
#include <spillway/c_hadoop.h>

#include <array>
#include <cstring>

#include "tests/support/shell.h"

namespace spillway::test {
namespace {

using testing::HasSubstr;

std::string_view bytes_at(const void* bytes, std::size_t size) {
  return {static_cast<const char*>(bytes), size};
}

spillway_record record_of(std::string_view key, std::string_view value,
                          std::uint32_t partition = 0) {
  return {key.data(), key.size(), value.data(), value.size(), partition};
}

class CApi : public testing::Test {
 protected:
  void SetUp() override { ok(spillway_options_new, &options); }
  void TearDown() override {
    spillway_sorter_free(sorter);
    spillway_map_output_free(output);
    spillway_options_free(options);
  }

  template <typename Function, typename... Arguments>
  static std::string call(spillway_status expected, Function function, Arguments... arguments) {
    spillway_error* error = nullptr;
    const spillway_status status = function(arguments..., &error);
    std::string message = error != nullptr ? spillway_error_message(error) : "";
    spillway_error_free(error);
    EXPECT_EQ(status, expected) << message;
    return message;
  }
  template <typename Function, typename... Arguments>
  static void ok(Function function, Arguments... arguments) {
    call(SPILLWAY_OK, function, arguments...);
  }

  void add(std::string_view key, std::string_view value) const {
    const spillway_record record = record_of(key, value);
    ok(spillway_sorter_add, sorter, &record, 1);
  }
  // As key=value, read in batches.
  [[nodiscard]] std::vector<std::string> result() const {
    ok(spillway_sorter_finish, sorter);
    std::vector<std::string> all;
    std::array<spillway_record, 7> batch{};
    for (std::size_t count = 0; spillway_sorter_next_batch(sorter, batch.data(), batch.size(),
                                                           &count, nullptr) == SPILLWAY_OK;) {
      for (std::size_t i = 0; i < count; ++i) {
        all.emplace_back(bytes_at(batch[i].key, batch[i].key_size))
            .append("=")
            .append(bytes_at(batch[i].value, batch[i].value_size));
      }
    }
    return all;
  }

  spillway_options* options = nullptr;
  spillway_sorter* sorter = nullptr;
  spillway_map_output* output = nullptr;
};

TEST_F(CApi, SortsThroughSpillsUnderABudgetWithAProducer) {
  spillway_budget* budget = nullptr;
  ok(spillway_budget_new, 32 << 20, &budget);
  ok(spillway_options_set_budget, options, budget);
  ok(spillway_options_set, options, "producers", "1");
  ok(spillway_sorter_new, options, &sorter);
  EXPECT_GT(spillway_budget_used_bytes(budget), 0);
  spillway_budget_free(budget);

  std::vector<std::string> expected = {"=from a producer"};
  for (int i = 100; i < 200; ++i) {
    const std::string value(i % 10 == 0 ? i * 2000 : i, 'v');
    add(std::to_string(299 - i), value);
    expected.push_back(std::to_string(299 - i) + "=" + value);
  }
  ok(spillway_sorter_spill_now, sorter, nullptr);
  spillway_producer* producer = nullptr;
  ok(spillway_producer_new, sorter, &producer);
  const spillway_record record = record_of({}, "from a producer");
  ok(spillway_producer_add, producer, &record, 1);
  spillway_producer_free(producer);
  std::sort(expected.begin() + 1, expected.end());
  EXPECT_TRUE(result() == expected);
  std::uint64_t spilled = 0;
  ok(spillway_sorter_counter, sorter, "SPILLED_RECORDS", &spilled);
  EXPECT_GE(spilled, 100);
}

TEST_F(CApi, CallbacksOrderAndCombine) {
  const spillway_compare_fn by_length = [](void*, const void*, size_t a, const void*, size_t b) {
    return static_cast<int>(a) - static_cast<int>(b);
  };
  const spillway_combine_fn join = [](void* user, const void*, size_t, const void* value,
                                      size_t value_size, const void* next, size_t size,
                                      spillway_value* result) -> int {
    std::string joined(bytes_at(value, value_size));
    joined.append(static_cast<const char*>(user)).append(bytes_at(next, size));
    return spillway_value_set(result, joined.data(), joined.size(), nullptr);
  };
  std::string separator = "+";
  ok(spillway_options_set_comparator, options, by_length, nullptr);
  ok(spillway_options_set_combiner, options, join, separator.data());
  ok(spillway_sorter_new, options, &sorter);
  add("apple", "1");
  add("z", "2");
  add("lemon", "3");
  EXPECT_THAT(result(), testing::ElementsAre("z=2", "apple=1+3"));
}

TEST_F(CApi, EveryFailureIsAStatusWithAMessage) {
  EXPECT_THAT(call(SPILLWAY_INVALID_ARGUMENT, spillway_options_set, options, "threads", "-1"),
              HasSubstr("'-1' for threads"));
  EXPECT_THAT(call(SPILLWAY_INVALID_ARGUMENT, spillway_options_set, options, "io.sort.mbb", "1"),
              HasSubstr("unknown setting"));
  call(SPILLWAY_INVALID_ARGUMENT, spillway_sorter_add, nullptr, nullptr, 0);
  call(SPILLWAY_INVALID_ARGUMENT, spillway_sorter_finish, nullptr);
  call(SPILLWAY_INVALID_ARGUMENT, spillway_sorter_new, options, nullptr);

  const spillway_compare_fn throwing = [](void*, const void*, size_t, const void*, size_t) -> int {
    throw 7;
  };
  ok(spillway_options_set_comparator, options, throwing, nullptr);
  ok(spillway_sorter_new, options, &sorter);
  const spillway_record null_key{nullptr, 1};
  call(SPILLWAY_INVALID_ARGUMENT, spillway_sorter_add, sorter, &null_key, 1);
  const spillway_record absurd{"k", SIZE_MAX, "v", 2};
  call(SPILLWAY_LIMIT, spillway_sorter_add, sorter, &absurd, 1);
  add("a", "");
  add("b", "");
  call(SPILLWAY_USER_CODE, spillway_sorter_finish, sorter);

  spillway_sorter_free(sorter);
  ok(spillway_sorter_new, nullptr, &sorter);
  ok(spillway_sorter_cancel, sorter);
  EXPECT_EQ(spillway_sorter_finish(sorter, nullptr), SPILLWAY_CANCELLED);
}

TEST_F(CApi, BuildsKeys) {
  spillway_key* key = nullptr;
  ok(spillway_key_new, &key);
  ok(spillway_key_add_double, key, 1.0, 0);
  ok(spillway_key_clear, key);
  ok(spillway_key_add_int, key, 1, SPILLWAY_DESCENDING);
  ok(spillway_key_add_uint, key, 2, 0);
  ok(spillway_key_add_null, key, SPILLWAY_NULLS_FIRST);
  ok(spillway_key_add_string, key, "a", 1, 0);
  call(SPILLWAY_INVALID_ARGUMENT, spillway_key_add_null, key, 4);
  const void* bytes = nullptr;
  std::size_t size = 0;
  ok(spillway_key_bytes, key, &bytes, &size);
  EXPECT_EQ(bytes_at(bytes, size), bytes_at("\x7e\xfe\x81\x02\0\x30\x61\0\0", 9));
  spillway_key_free(key);
}

TEST_F(CApi, AMapOutputsCombinerCannotLoseOrDisorderRecordsUnnoticed) {
  const spillway_spill_fn lazy = [](void*, spillway_spill*) { return 0; };
  const spillway_spill_fn careless = [](void*, spillway_spill* spill) {
    spillway_record record;
    while (spillway_spill_next(spill, &record, nullptr) == SPILLWAY_OK) {
    }
    const std::array records = {record_of("\1z", ""), record_of("\1a", "")};
    spillway_spill_emit(spill, records.data(), records.size(), nullptr);
    return 0;
  };
  for (const auto& [combine, message] : {std::pair(lazy, "unread"), {careless, "'a' after 'z'"}}) {
    const Scratch scratch;
    spillway_map_output_free(output);
    ok(spillway_map_output_new, options, "text", combine, nullptr, nullptr, &output);
    const spillway_record record = record_of("\3key", "value");
    ok(spillway_map_output_add, output, &record, 1);
    EXPECT_THAT(call(SPILLWAY_USER_CODE, spillway_map_output_write, output,
                     scratch.path("out").c_str(), scratch.path("index").c_str(), 3),
                HasSubstr(message));
    EXPECT_THAT(scratch.list(), testing::IsEmpty());
  }
}

}  // namespace
}  // namespace spillway::test
