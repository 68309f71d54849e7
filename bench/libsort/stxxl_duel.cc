// STXXL's side of the duel. Its file goes through the page cache, as Spillway's spills do.
#include <omp.h>

#include <stxxl/sorter>

#include "bench/libsort/fixed_records.h"

template <std::size_t kBytes>
struct Side {
  using Record = duel::Record<kBytes>;

  struct Less {
    bool operator()(const Record& a, const Record& b) const { return a.key < b.key; }
    Record min_value() const { return {0, {}}; }
    Record max_value() const { return {UINT64_MAX, {}}; }
  };

  static duel::Digest sort(const duel::Arguments& arguments) {
    setenv("STXXLLOGFILE", "/dev/null", 1);
    setenv("STXXLERRLOGFILE", "/dev/null", 1);
    omp_set_num_threads(static_cast<int>(arguments.threads));
    stxxl::config::get_instance()->add_disk(
        stxxl::disk_config(arguments.directory + "/stxxl", 0, "syscall unlink direct=off"));
    stxxl::sorter<Record, Less> sorter(Less(), arguments.memory_bytes);
    duel::generate<kBytes>(arguments.records, [&](const Record& record) { sorter.push(record); });
    duel::Digest digest;
    for (sorter.sort(); !sorter.empty(); ++sorter) digest.add(sorter->key, &sorter->payload);
    return digest;
  }
};

int main(int argc, char** argv) { return duel::run<Side>(argc, argv); }
