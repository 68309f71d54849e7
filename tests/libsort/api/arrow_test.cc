// Arrow through the bare C interfaces, under the sanitizers. tests/python has all types, against
// pyarrow.

#include <spillway/arrow.h>

#include <deque>

#include "tests/libsort/api/failures.h"
#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

using TextRow = std::pair<std::string, std::int64_t>;
using TextRows = std::vector<TextRow>;

template <typename Struct>
void mark_released(Struct* released) {
  released->release = nullptr;
}

// The columns text: string, and number: int64.
struct TextSchema {
  std::array<ArrowSchema, 2> fields = {
      {{.format = "u", .name = "text"}, {.format = "l", .name = "number"}}};
  std::array<ArrowSchema*, 2> pointers = {fields.data(), &fields[1]};
  ArrowSchema root = {
      .format = "+s", .n_children = 2, .children = pointers.data(), .release = mark_released};
};

// Its buffers are exactly as long as they must be, and its first row is sliced off.
struct TextBatch {
  explicit TextBatch(std::span<const TextRow> rows) {
    for (const auto& [text, number] : rows) {
      bytes.insert(bytes.end(), text.begin(), text.end());
      offsets.push_back(static_cast<std::int32_t>(bytes.size()));
      numbers.push_back(number);
    }
    bytes.shrink_to_fit();
    buffers = {nullptr, offsets.data(), bytes.data(), nullptr, numbers.data()};
    columns = {{{.length = std::ssize(numbers), .n_buffers = 3, .buffers = buffers.data()},
                {.length = std::ssize(numbers), .n_buffers = 2, .buffers = &buffers[3]}}};
    root = {.length = std::ssize(rows),
            .offset = 1,
            .n_buffers = 1,
            .n_children = 2,
            .buffers = buffers.data(),
            .children = pointers.data(),
            .release = mark_released};
  }

  std::vector<std::int32_t> offsets = {0, 0};
  std::vector<char> bytes;
  std::vector<std::int64_t> numbers = {0};
  std::array<const void*, 5> buffers{};
  std::array<ArrowArray, 2> columns{};
  std::array<ArrowArray*, 2> pointers = {columns.data(), &columns[1]};
  ArrowArray root{};
};

void append_and_release(ArrowArray& batch, TextRows& rows) {
  const ArrowArray& texts = *batch.children[0];
  const auto* const offsets = static_cast<const std::int32_t*>(texts.buffers[1]);
  for (std::int64_t i = 0; i < batch.length; ++i) {
    rows.emplace_back(std::string(static_cast<const char*>(texts.buffers[2]) + offsets[i],
                                  offsets[i + 1] - offsets[i]),
                      static_cast<const std::int64_t*>(batch.children[1]->buffers[1])[i]);
  }
  batch.release(&batch);
}

// Fails where it meets a batch of one row.
struct TextStream {
  static TextStream& of(ArrowArrayStream* stream) {
    return *static_cast<TextStream*>(stream->private_data);
  }

  TextSchema schema;
  std::deque<TextBatch> batches;
  std::size_t given = 0;
  ArrowArrayStream stream = {
      [](ArrowArrayStream* self, ArrowSchema* out) { return *out = of(self).schema.root, 0; },
      [](ArrowArrayStream* self, ArrowArray* out) {
        TextStream& own = of(self);
        const ArrowArray next =
            own.given < own.batches.size() ? own.batches[own.given++].root : ArrowArray();
        return next.length == 1 ? EIO : (*out = next, 0);
      },
      [](ArrowArrayStream*) { return "the disk is on fire"; }, mark_released, this};
};

TEST(Arrow, SortsStablyInAnyBudgetAndGivesTheRowsAgain) {
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    Random random(seed);
    TextRows rows;
    for (std::string& key : random_keys(random, 30'000)) {
      if (random() % 10'000 == 0) key.append(700'000, '\1');
      rows.emplace_back(key, static_cast<std::int64_t>(random()) >> random() % 64);
    }
    const bool descends = seed % 2 == 0;
    const auto budget = seed % 4 == 3 ? std::make_shared<MemoryBudget>(8 << 20) : nullptr;
    ArrowSorter sorter(TextSchema().root,
                       {.keys = {{"text", {descends}}},
                        .batch_rows = 5000,
                        .settings = {.memory_bytes = one_of(random, {4 << 20, 64 << 20}),
                                     .threads = one_of(random, {1, 2, 4})},
                        .budget = budget,
                        .rewindable = true});
    for (std::span<const TextRow> rest = rows; !rest.empty();) {
      const std::size_t count =
          std::min(rest.size(), one_of<std::size_t>(random, {0, 1, 300, 20'000}));
      sorter.add(TextBatch(std::exchange(rest, rest.subspan(count)).first(count)).root);
    }
    sorter.finish();
    if (seed % 3 == 0) sorter.reclaim_memory();
    std::ranges::stable_sort(rows, [&](const TextRow& a, const TextRow& b) {
      return descends ? b.first < a.first : a.first < b.first;
    });
    TextRows sorted;
    ArrowArray batch;
    ASSERT_TRUE(sorter.next(&batch));
    batch.release(&batch);
    for (sorter.rewind(); sorter.next(&batch); append_and_release(batch, sorted))
      ASSERT_LE(batch.length, 5000);
    ASSERT_TRUE(sorted == rows) << "seed " << seed;
    ASSERT_TRUE(!budget || budget->used_bytes() <= budget->total_bytes());
  }
}

TEST(Arrow, ALimitCountsInEachGroup) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    // Few groups are large enough for a merge to want to cut them.
    const auto groups = random_keys(random, seed < 4 ? 3 : 2000);
    TextRows rows(60'000);
    for (TextRow& row : rows)
      row = {groups[random() % groups.size()], static_cast<std::int64_t>(random() % 50'000)};
    const bool distinct = seed % 3 == 0;
    const std::uint64_t limit = std::array{0, 1, 7, 15'000}[seed % 4];
    ArrowSorter sorter(
        TextSchema().root,
        {.keys = {{"text"}, {"number"}},
         .distinct = distinct,
         .settings = {.memory_bytes = one_of(random, {4 << 20, 64 << 20}), .threads = 4},
         .limit = limit,
         .group_keys = 1});
    sorter.add(TextBatch(rows).root);
    sorter.finish();
    TextRows sorted;
    for (ArrowArray batch; sorter.next(&batch);) append_and_release(batch, sorted);

    std::ranges::sort(rows);
    if (distinct) rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    TextRows expected;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (i < limit || rows[i - limit].first != rows[i].first) expected.push_back(rows[i]);
    }
    ASSERT_TRUE(sorted == expected) << "seed " << seed;
  }
}

TEST(Arrow, TheNullsOfASlicedColumnStayWithTheirRows) {
  TextSchema schema;
  schema.fields[1].flags = ARROW_FLAG_NULLABLE;
  TextBatch input(TextRows{{"c", 1}, {"a", 2}, {"b", 3}});
  // The column is sliced in place of the batch, and only the row of "c" is null.
  const std::uint8_t validity = 0b1101;
  input.buffers[3] = &validity;
  input.columns[1].null_count = 1;
  input.root.offset = 0;
  for (ArrowArray& column : input.columns) column.length -= column.offset = 1;
  ArrowSorter sorter(schema.root, {.keys = {{"text"}}});
  sorter.add(input.root);
  sorter.finish();
  ArrowArray batch;
  ASSERT_TRUE(sorter.next(&batch));
  const ArrowArray& numbers = *batch.children[1];
  ASSERT_EQ(numbers.null_count, 1);
  EXPECT_EQ(*static_cast<const std::uint8_t*>(numbers.buffers[0]) & 0b111, 0b011);
  batch.release(&batch);
}

TEST(Arrow, TheCFunctionTakesAStreamAndItsBatchesOutliveIt) {
  TextStream input;
  input.batches.emplace_back(TextRows{{"b", -1}, {"a", 300}});
  input.batches.emplace_back(TextRows{{"c", 300}, {"d", INT64_MIN}});
  const spillway_arrow_key key = {nullptr, 1, SPILLWAY_DESCENDING};
  ArrowArrayStream output;
  ASSERT_EQ(
      spillway_sort_arrow(&input.stream, &key, 1, SPILLWAY_DISTINCT, nullptr, &output, nullptr),
      SPILLWAY_OK);
  EXPECT_EQ(input.stream.release, nullptr);
  ArrowSchema schema;
  ArrowArray batch;
  ASSERT_EQ(output.get_schema(&output, &schema), 0);
  ASSERT_EQ(output.get_next(&output, &batch), 0);
  output.release(&output);
  EXPECT_STREQ(schema.children[1]->name, "number");
  schema.release(&schema);
  TextRows sorted;
  append_and_release(batch, sorted);
  EXPECT_EQ(sorted, (TextRows{{"a", 300}, {"b", -1}, {"d", INT64_MIN}}));
}

TEST(Arrow, RefusesWhatItCannotSortByName) {
  TextSchema schema;
  EXPECT_THAT([&] { ArrowSorter(schema.root, {.keys = {{"Text"}}}); },
              fails_with(ErrorCode::invalid_argument,
                         "the columns are 'text', 'number'; did you mean 'text'?"));
  EXPECT_THAT([&] { ArrowSorter(schema.root, {.keys = {{"text"}}, .group_keys = 2}); },
              fails_with(ErrorCode::invalid_argument, "group_keys"));
  for (const char* const format : {"?", "d:1", "d:5,2,100", "w:-1", "+l", "+ud:1"}) {
    schema.fields[1].format = format;
    EXPECT_THAT(
        [&] { ArrowSorter(schema.root, {}); },
        fails_with(ErrorCode::invalid_argument, "'number' has the type '" + std::string(format)));
  }
  ArrowSchema* cycle = &schema.root;
  schema.root = {.format = "+l", .n_children = 1, .children = &cycle, .release = mark_released};
  EXPECT_THAT([&] { ArrowSorter(schema.root, {}); }, fails_with(ErrorCode::limit, "64 deep"));
}

TEST(Arrow, ABadBatchOrAFailingStreamEndsTheSort) {
  const TextRows rows(50'000, {"some text", 1});
  TextBatch backwards(rows);
  backwards.offsets[49'000] = 0;
  ArrowSorter sorter(TextSchema().root, {.settings = {.memory_bytes = 8 << 20}});
  EXPECT_THAT([&] { sorter.add(backwards.root); }, fails_with(ErrorCode::limit));
  EXPECT_THAT([&] { sorter.finish(); }, fails_with(ErrorCode::limit));
  TextBatch short_column(rows);
  --short_column.columns[1].length;
  EXPECT_THAT([&] { ArrowSorter(TextSchema().root, {}).add(short_column.root); },
              fails_with(ErrorCode::bad_input, "'number'"));

  TextStream input;
  input.batches.emplace_back(TextRows{{"a", 1}});
  ArrowArrayStream output;
  EXPECT_THAT([&] { sort_arrow(&input.stream, {}, &output); },
              fails_with(ErrorCode::bad_input, "on fire"));
  EXPECT_EQ(input.stream.release, nullptr);
}

}  // namespace
}  // namespace spillway::test
