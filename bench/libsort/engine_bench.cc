// The stages of the engine, each alone and on one thread. Rates count records and their bytes.

#include <benchmark/benchmark.h>
#include <spillway/codec.h>

#include "libsort/engine/buffer/stage.h"
#include "libsort/engine/merge/run.h"
#include "libsort/engine/merge/sliced_merge.h"
#include "libsort/engine/spill/run_writer.h"
#include "libsort/io/temp_directories.h"
#include "libsort/keys/group_encoder.h"
#include "libsort/keys/line_order.h"
#include "libsort/keys/locale.h"
#include "libsort/records/record_scanner.h"
#include "tools/gen/kinds.h"

namespace spillway {
namespace {

constexpr std::size_t kRecords = 1 << 18;

Order order_for(std::string_view kind) {
  LineOrdering ordering{.locale = std::make_shared<Locale>("C")};
  if (kind == "integers") ordering.global_letters.add('n');
  if (kind == "floats") ordering.global_letters.add('g');
  if (kind == "versions") ordering.global_letters.add('V');
  if (kind == "bed") ordering.keys = {parse_key("1,1"), parse_key("2,2n")};
  return compile(ordering);
}

// Lines of one of `spillway gen`'s kinds, on their way into a ring.
class Fixture {
 public:
  explicit Fixture(std::string_view kind) : order_(order_for(kind)) {
    const auto* const found = std::find_if(std::begin(gen::kKinds), std::end(gen::kKinds),
                                           [&](const gen::Kind& it) { return it.name == kind; });
    gen::generate(*found->make(0), {.records = kRecords},
                  [&](std::string_view block) { text_ += block; });
    text_.reserve(text_.size() + kSlackBytes);
    scan();
  }

  [[nodiscard]] const Schema& schema() const { return schema_; }

  void scan() { RecordScanner({}).next_ends(text_, stage_.bounds().subspan(1)); }
  void sort(std::size_t first, std::size_t count) {
    stage_.sort(text_.data(), 1, first, first + count, nullptr);
  }

  // Empties the ring, and fills it again with all the records.
  const std::vector<Batch>& collect(std::size_t batches) {
    ring_.seal();
    ring_.release();
    for (std::size_t first = 0; first < kRecords; first += kRecords / batches) {
      sort(first, kRecords / batches);
      const Stage::Part part = stage_.take({}, SIZE_MAX);
      stage_.write(part, ring_.reserve(part.usage));
    }
    return ring_.filling();
  }

  void report(benchmark::State& state) const {
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(kRecords));
    state.SetBytesProcessed(state.iterations() * std::ssize(text_));
  }

 private:
  Order order_;
  Schema schema_{order_};
  std::string text_;
  Stage stage_{schema_, {.max_records = kRecords + 2 * kScanMargin, .max_words = 8 * kRecords}};
  Ring ring_{128 * kMiB, 1, std::nullopt};
};

// Scanning, sorting and copying into the ring.
void ring_collect(benchmark::State& state, const char* kind) {
  Fixture fixture(kind);
  while (state.KeepRunning()) {
    fixture.scan();
    benchmark::DoNotOptimize(fixture.collect(16).data());
  }
  fixture.report(state);
}

// The argument is the number of records in a batch.
void memory_sort(benchmark::State& state, const char* kind) {
  Fixture fixture(kind);
  const auto count = static_cast<std::size_t>(state.range(0));
  while (state.KeepRunning()) {
    for (std::size_t first = 0; first < kRecords; first += count) fixture.sort(first, count);
  }
  fixture.report(state);
}

// The argument is the number of inputs.
void merge(benchmark::State& state, const char* kind) {
  Fixture fixture(kind);
  const BatchInputs batches(fixture.schema(), fixture.collect(state.range(0)));
  const std::vector<const SortedInput*> inputs = batches.list();
  Workspace workspace;
  Meter meter;
  while (state.KeepRunning()) {
    SlicedMerge all({fixture.schema()}, inputs);
    MergeCursor cursor(all, workspace, meter);
    cursor.next_slice();
    for (std::string_view record; cursor.next(record);) benchmark::DoNotOptimize(record);
  }
  fixture.report(state);
}

// The words of each record's key, and nothing else.
void key_encoding(benchmark::State& state, const char* kind) {
  Fixture fixture(kind);
  const Batch batch = fixture.collect(1).front();
  const Order& order = fixture.schema().order;
  std::vector<Word> words(order.max_encoded_words());
  GroupEncoder encoder(order);
  std::vector<std::string_view> records;
  for (const Entry* entry = batch.entries; entry != batch.end(); ++entry)
    records.push_back(batch.record(entry));
  while (state.KeepRunning()) {
    for (std::size_t done = 0, count = 0; done < records.size(); done += count) {
      count =
          encoder.encode(records.size() - done, [&](std::size_t i) { return records[done + i]; });
      for (std::size_t i = 0; i < count; ++i)
        benchmark::DoNotOptimize(encoder.put(i, words.data()));
    }
  }
  fixture.report(state);
}

// Writes a run and reads it back. The arguments are the block's KiB and the depth.
void run_io(benchmark::State& state, const char* codec_name, IoBackend backend, bool direct) {
  Fixture fixture("urls");
  const Batch batch = fixture.collect(1).front();
  Meter meter;
  SpillStore store({.directories = {default_temp_directory()},
                    .block_bytes = state.range(0) * kKiB,
                    .write_behind_blocks = static_cast<std::size_t>(state.range(1)),
                    .slab_bytes = 4 * kMiB,
                    .may_use_ring = backend == IoBackend::uring,
                    .is_always_direct = direct,
                    .codec_id = find_codec(codec_name).id},
                   meter);
  Workspace workspace;
  const Slice whole;
  while (state.KeepRunning()) {
    RunWriter writer(fixture.schema(), store, workspace);
    for (const Entry* entry = batch.entries; entry != batch.end(); ++entry)
      writer.append(batch.record(entry));
    Run run(fixture.schema(), store, writer.finish());
    store.flush();
    const std::unique_ptr<Source> source = run.open(workspace, {});
    for (source->seek(whole); source->next().size > 0;) {
    }
    run.release();
  }
  fixture.report(state);
}

const bool kRegistered = [] {
  using benchmark::RegisterBenchmark;
  const auto name = [](std::string stage, const char* variant) {
    return stage.append("/").append(variant);
  };
  for (const char* kind : {"random", "urls", "log", "integers", "bed"}) {
    RegisterBenchmark(name("ring_collect", kind).c_str(), ring_collect, kind);
    RegisterBenchmark(name("memory_sort", kind).c_str(), memory_sort, kind)->Arg(8192)->Arg(65536);
    RegisterBenchmark(name("merge", kind).c_str(), merge, kind)
        ->ArgName("fan_in")
        ->RangeMultiplier(8)
        ->Range(2, 512);
  }
  for (const char* kind : {"integers", "bed", "floats", "versions"}) {
    RegisterBenchmark(name("key_encoding", kind).c_str(), key_encoding, kind);
  }
  const auto add_io = [](const std::string& title, const char* codec, IoBackend backend,
                         bool direct) {
    return RegisterBenchmark(title.c_str(), run_io, codec, backend, direct)
        ->ArgNames({"block_kb", "depth"})
        ->UseRealTime();
  };
  for (const char* codec : {"lz4", "snappy", "zstd", "deflate"}) {
    add_io(name("run_io/codec", codec), codec, IoBackend::uring, false)->Args({512, 2});
  }
  add_io("run_io/cached", "none", IoBackend::sync, false)->ArgsProduct({{64, 512}, {1}});
  add_io("run_io/direct/sync", "none", IoBackend::sync, true)->ArgsProduct({{64, 512}, {1}});
  add_io("run_io/direct/uring", "none", IoBackend::uring, true)
      ->ArgsProduct({{64, 512}, {1, 4, 32}});
  return true;
}();

}  // namespace
}  // namespace spillway
