#include <gmock/gmock.h>
#include <spillway/c_hadoop.h>
#include <unistd.h>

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

TEST_F(CApi, ReadsKeysBack) {
  spillway_key* key = nullptr;
  spillway_collation* collation = nullptr;
  spillway_key_reader* reader = nullptr;
  ok(spillway_key_new, &key);
  ok(spillway_collation_new, "C", &collation);
  ok(spillway_key_reader_new, &reader);
  ok(spillway_key_add_int, key, -5, SPILLWAY_DESCENDING);
  ok(spillway_key_add_null, key, 0);
  ok(spillway_key_add_uint128, key, spillway_int128{1, 2}, 0);
  ok(spillway_key_add_decimal, key, spillway_int128{1990, 0}, std::int16_t{2}, 0);
  ok(spillway_key_add_collated, key, "text", 4, collation, 0);
  const void* bytes = nullptr;
  std::size_t size = 0;
  ok(spillway_key_bytes, key, &bytes, &size);
  ok(spillway_key_reader_reset, reader, bytes, size);

  std::int64_t integer = 0;
  double real = 0;
  spillway_int128 wide{};
  std::int16_t scale = 0;
  call(SPILLWAY_BAD_INPUT, spillway_key_read_double, reader, 0, &real);
  ok(spillway_key_read_int, reader, SPILLWAY_DESCENDING, &integer);
  call(SPILLWAY_NULL, spillway_key_read_int, reader, 0, &integer);
  EXPECT_EQ(integer, -5);
  ok(spillway_key_read_int128, reader, 0, &wide);
  EXPECT_THAT(wide, testing::FieldsAre(1, 2));
  ok(spillway_key_read_decimal, reader, 0, &wide, &scale);
  EXPECT_THAT(std::pair(wide.low, scale), testing::Pair(199, 1));
  ok(spillway_key_read_string, reader, 0, &bytes, &size);
  EXPECT_EQ(bytes_at(bytes, size), "text");
  call(SPILLWAY_END, spillway_key_read_int, reader, 0, &integer);
  spillway_key_reader_free(reader);
  spillway_collation_free(collation);
  spillway_key_free(key);
}

struct CountingHost {
  std::vector<spillway_task*> tasks;
  std::size_t allocated_bytes = 0;
  std::int64_t written_bytes = 0;
  int open_queues = 0;
};

struct CountingQueue {
  CountingHost& host;
  std::vector<std::pair<void*, std::int64_t>> done;
};

constexpr spillway_allocator kCountingAllocator = {
    [](void* user, std::size_t size) {
      static_cast<CountingHost*>(user)->allocated_bytes += size;
      return std::aligned_alloc(4096, size);
    },
    [](void* user, void* address, std::size_t size) {
      static_cast<CountingHost*>(user)->allocated_bytes -= size;
      std::free(address);
    }};

constexpr spillway_io kCountingIo = {
    [](void* user, void** queue) {
      *queue = new CountingQueue{*static_cast<CountingHost*>(user)};
      ++static_cast<CountingHost*>(user)->open_queues;
      return 0;
    },
    [](void* queue, const spillway_io_request* request) {
      auto& own = *static_cast<CountingQueue*>(queue);
      const auto offset = static_cast<off_t>(request->offset);
      const ssize_t moved = request->writes
                                ? pwrite(request->fd, request->data, request->size, offset)
                                : pread(request->fd, request->data, request->size, offset);
      own.host.written_bytes += request->writes ? moved : 0;
      own.done.emplace_back(request->tag, moved);
      return 0;
    },
    [](void* queue, void** tag) {
      auto& done = static_cast<CountingQueue*>(queue)->done;
      const auto [its_tag, result] = done.back();
      done.pop_back();
      *tag = its_tag;
      return result;
    },
    [](void* queue) {
      --static_cast<CountingQueue*>(queue)->host.open_queues;
      delete static_cast<CountingQueue*>(queue);
    }};

TEST_F(CApi, UsesTheHostsHooksAndReadsRanges) {
  CountingHost host;
  const spillway_submit_fn keep_for_later = [](void* user, spillway_task* task) {
    static_cast<CountingHost*>(user)->tasks.push_back(task);
  };
  const spillway_drop_fn is_empty = [](void*, const void*, std::size_t, const void*,
                                       std::size_t size) { return size == 0 ? 1 : 0; };
  ok(spillway_options_set_pool, options, keep_for_later, &host);
  ok(spillway_options_set_allocator, options, &kCountingAllocator, &host);
  ok(spillway_options_set_io, options, &kCountingIo, &host);
  ok(spillway_options_set_drop_if, options, is_empty, nullptr);
  for (const auto& [name, value] :
       {std::pair("threads", "3"), {"readers", "1"}, {"io.sort.mb", "1"}})
    ok(spillway_options_set, options, name, value);
  ok(spillway_sorter_new, options, &sorter);
  spillway_options_free(std::exchange(options, nullptr));
  for (int i = 0; i < 20'000; ++i) add(std::to_string(i), std::string(i % 2 * 200, 'v'));
  EXPECT_EQ(result().size(), 10'000);
  ok(spillway_sorter_rewind, sorter);
  EXPECT_EQ(result().size(), 10'000);

  std::array<spillway_range, 4> ranges{};
  std::size_t count = 0;
  ok(spillway_sorter_ranges, sorter, 0, ranges.data(), ranges.size(), &count);
  EXPECT_EQ(count, 4);
  std::size_t records = 0;
  for (const spillway_range& range : ranges) {
    spillway_reader* reader = nullptr;
    ok(spillway_reader_new, sorter, &range, &reader);
    for (spillway_record record;
         spillway_reader_next_batch(reader, &record, 1, &count, nullptr) == SPILLWAY_OK;)
      ++records;
    spillway_reader_free(reader);
  }
  EXPECT_EQ(records, 10'000);
  EXPECT_GT(host.allocated_bytes, 0);
  EXPECT_GT(host.written_bytes, 0);
  spillway_sorter_free(std::exchange(sorter, nullptr));
  EXPECT_THAT(host, testing::FieldsAre(testing::Not(testing::IsEmpty()), 0, testing::_, 0));
  for (spillway_task* const task : host.tasks) spillway_task_run(task);
}

TEST_F(CApi, AnErrorHasItsNumberAndItsPath) {
  ok(spillway_options_set, options, "temp_directory", "/nonexistent");
  ok(spillway_sorter_new, options, &sorter);
  add("key", "");
  spillway_error* error = nullptr;
  EXPECT_EQ(spillway_sorter_spill_now(sorter, nullptr, &error), SPILLWAY_IO);
  EXPECT_EQ(spillway_error_number(error), ENOENT);
  EXPECT_STREQ(spillway_error_path(error), "/nonexistent");
  spillway_error_free(error);
}

}  // namespace
}  // namespace spillway::test
