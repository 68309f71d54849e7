// rocksdb_duel put|sorter PAIRS MEMORY_BYTES THREADS DIRECTORY
//
// Loads random pairs until the database is fully compacted. Prints the seconds, and a digest of it.

#include <rocksdb/write_batch.h>

#include <array>
#include <chrono>
#include <cstring>
#include <iostream>
#include <random>

#include "docs/examples/rocksdb_load.h"

namespace {

struct Load {
  std::uint64_t pairs;
  std::size_t memory_bytes;
  unsigned threads;
};

// 16-byte keys, and 100-byte values that compress to about half, as in RocksDB's own benchmark.
template <typename Add>
void generate(std::uint64_t pairs, Add add) {
  std::mt19937_64 random(1);
  std::array<std::uint64_t, 15> words{};
  for (std::uint64_t i = 0; i < pairs; ++i) {
    for (std::size_t word = 0; word < 8; ++word) words[word] = random();
    std::memcpy(&words[8], &words[2], 6 * sizeof words[0]);
    const std::string_view bytes(reinterpret_cast<const char*>(words.data()), 116);
    add(bytes.substr(0, 16), bytes.substr(16));
  }
}

void put(const Load& load, rocksdb::DB& db) {
  rocksdb::WriteOptions unlogged;
  unlogged.disableWAL = true;
  rocksdb::WriteBatch batch;
  generate(load.pairs, [&](std::string_view key, std::string_view value) {
    check(batch.Put(key, value));
    if (batch.Count() < 1000) return;
    check(db.Write(unlogged, &batch));
    batch.Clear();
  });
  check(db.Write(unlogged, &batch));
  check(db.CompactRange({}, nullptr, nullptr));
}

void sort_and_ingest(const Load& load, rocksdb::DB& db) {
  spillway::Sorter sorter(
      {.settings = {.memory_bytes = load.memory_bytes,
                    .threads = load.threads,
                    .temp_directories = {db.GetName()}},
       .combiner = [](auto /*key*/, std::string& value, auto next) { value = next; },
       .readers = load.threads});
  generate(load.pairs,
           [&](std::string_view key, std::string_view value) { sorter.add(key, value); });
  sorter.finish();
  ingest(sorter, load.threads, db);
}

std::uint64_t digest_of(rocksdb::DB& db) {
  std::uint64_t digest = 0;
  const std::hash<std::string_view> hash;
  const std::unique_ptr<rocksdb::Iterator> pair(db.NewIterator({}));
  for (pair->SeekToFirst(); pair->Valid(); pair->Next()) {
    digest =
        digest * 31 + hash(pair->key().ToStringView()) + 3 * hash(pair->value().ToStringView());
  }
  check(pair->status());
  return digest;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 6)
    throw std::invalid_argument(
        "usage: rocksdb_duel put|sorter PAIRS MEMORY_BYTES THREADS DIRECTORY");
  const Load load{std::stoull(argv[2]), std::stoull(argv[3]),
                  static_cast<unsigned>(std::stoul(argv[4]))};
  rocksdb::Options options;
  options.create_if_missing = options.error_if_exists = true;
  options.write_buffer_size = load.memory_bytes / options.max_write_buffer_number;
  options.IncreaseParallelism(static_cast<int>(load.threads));
  options.max_subcompactions = load.threads;
  rocksdb::DB* opened = nullptr;
  check(rocksdb::DB::Open(options, argv[5], &opened));
  const std::unique_ptr<rocksdb::DB> db(opened);

  const auto start = std::chrono::steady_clock::now();
  (std::string_view(argv[1]) == "put" ? put : sort_and_ingest)(load, *db);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::cout << seconds.count() << ' ' << digest_of(*db) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
