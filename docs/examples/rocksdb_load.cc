// Loads puts and deletions in any order into a new database, which then reads back every key.

#include "rocksdb_load.h"

#include <filesystem>
#include <iostream>

namespace {

constexpr std::int64_t kKeys = 300'000;

// Every key is written twice, and every tenth is deleted the second time.
std::string key_of(std::int64_t number) { return "user " + std::to_string(number * 7919 % kKeys); }
std::string value_of(std::int64_t number) {
  return number >= kKeys && number % 10 == 0 ? "" : std::string(80, 'v') + std::to_string(number);
}

void load_and_read(const std::string& directory) {
  rocksdb::Options options;
  options.create_if_missing = true;
  rocksdb::DB* opened = nullptr;
  check(rocksdb::DB::Open(options, directory, &opened));
  const std::unique_ptr<rocksdb::DB> db(opened);

  spillway::Sorter sorter(
      {.settings = {.memory_bytes = 16 << 20},
       .combiner = [](auto /*key*/, std::string& value, auto next) { value = next; },
       .drop_if = [](auto /*key*/, auto value) { return value.empty(); },
       .readers = 4});
  for (std::int64_t i = 0; i < 2 * kKeys; ++i) sorter.add(key_of(i), value_of(i));
  sorter.finish();
  ingest(sorter, 4, *db);

  std::int64_t right = 0;
  for (std::int64_t i = kKeys; i < 2 * kKeys; ++i) {
    std::string value;
    const bool is_absent = db->Get({}, key_of(i), &value).IsNotFound();
    right += value == value_of(i) && is_absent == value.empty() ? 1 : 0;
  }
  std::vector<rocksdb::LiveFileMetaData> tables;
  db->GetLiveFilesMetaData(&tables);
  std::cout << right << " keys are right, in " << tables.size() << " tables at level "
            << tables.at(0).level << '\n';
}

}  // namespace

int main() {
  std::string directory = std::filesystem::temp_directory_path() / "rocksdb-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) return 1;
  int status = 0;
  try {
    load_and_read(directory);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    status = 1;
  }
  std::filesystem::remove_all(directory);
  return status;
}
