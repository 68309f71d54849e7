// A log-structured merge tree in small: full memtables become run files, and a compaction merges
// them so that the newest value of each key wins. An empty value deletes its key.
#include <spillway/parts.h>

#include <deque>
#include <filesystem>
#include <iostream>

namespace parts = spillway::parts;

int main() {
  std::vector<std::string> runs;  // Oldest first.
  parts::Ring memtable({.capacity_bytes = 1 << 20}, [&](parts::Source& records, auto /*trigger*/) {
    parts::RunWriter run(runs.emplace_back("run-" + std::to_string(runs.size())), {.codec = "lz4"});
    while (const auto record = records.next()) run.append(*record);
    run.finish();
  });
  for (int i = 0; i < 200'000; ++i) memtable.add("key " + std::to_string(i % 4), std::to_string(i));
  memtable.add("key 2", "");
  memtable.flush();

  std::deque<parts::RunReader> readers;
  std::vector<parts::Source*> sources;
  sources.reserve(runs.size());
  for (const std::string& run : runs) sources.push_back(&readers.emplace_back(run));
  const auto keep_newest = [](auto /*key*/, std::string& value, auto newer) { value = newer; };
  parts::Merger merger(sources, {.combiner = keep_newest});
  while (const auto record = merger.next()) {
    if (!record->value.empty()) std::cout << record->key << " = " << record->value << '\n';
  }

  for (const std::string& run : runs) std::filesystem::remove(run);
}
