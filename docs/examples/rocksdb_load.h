// Loads a finished Sorter into RocksDB, with no memtable, no log and no compaction.
#pragma once

#include <rocksdb/db.h>
#include <rocksdb/sst_file_writer.h>
#include <spillway/sorter.h>

#include <future>

inline void check(const rocksdb::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

// Returns the paths of the table files.
inline std::vector<std::string> write_tables(spillway::Sorter::Reader reader,
                                             const rocksdb::Options& options,
                                             const std::string& prefix) {
  std::vector<std::string> paths;
  for (auto record = reader.next(); record;) {
    rocksdb::SstFileWriter table({}, options, nullptr, false);
    check(table.Open(paths.emplace_back(prefix + std::to_string(paths.size()) + ".sst")));
    for (; record && table.FileSize() < options.target_file_size_base; record = reader.next()) {
      check(table.Put(record->key, record->value));
    }
    check(table.Finish());
  }
  return paths;
}

// The sorter must have a combiner, since a table takes each key once, and `threads` readers.
inline void ingest(spillway::Sorter& sorter, unsigned threads, rocksdb::DB& db) {
  std::vector<std::future<std::vector<std::string>>> writers;
  for (const spillway::Range& range : sorter.ranges(threads)) {
    const std::string prefix = db.GetName() + "/load-" + std::to_string(writers.size()) + "-";
    writers.push_back(std::async(std::launch::async, write_tables, sorter.reader(range),
                                 db.GetOptions(), prefix));
  }
  std::vector<std::string> paths;
  for (auto& writer : writers) {
    for (const std::string& path : writer.get()) paths.push_back(path);
  }
  rocksdb::IngestExternalFileOptions options;
  options.move_files = true;
  options.write_global_seqno = false;
  if (!paths.empty()) check(db.IngestExternalFile(paths, options));
}
