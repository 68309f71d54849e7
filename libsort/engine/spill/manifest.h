// The manifest of a sort that can be resumed. docs/run-format.md describes it byte by byte.
//
// It is a log: a head that says which sort this is, and then an entry for each finished run and
// for the commit. An entry that a crash has torn is where the log ends.
#pragma once

#include <spillway/codec_stream.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "libsort/engine/spill/run_format.h"
#include "libsort/records/input_position.h"

namespace spillway {

constexpr std::uint32_t kManifestVersion = 1;
constexpr std::size_t kMaxRunFiles = 4096;

// Something that the order or the contents of the runs depend on, in words for the user.
struct Fact {
  std::string name;
  std::string value;

  bool operator==(const Fact&) const = default;
};

// The facts of a sort, in order. Each input has several, so they are made as they are needed.
struct Facts {
  std::size_t count = 0;
  std::function<Fact(std::size_t index)> at;
};

struct ManifestHead {
  bool made_directory = false;
  std::uint64_t block_bytes = 0;
};

struct SavedSegment {
  std::uint64_t file_number = 0;
  Segment segment;  // Its file is not stored.
};

struct SavedRun {
  std::vector<SavedSegment> segments;
  // With the runs before it, it holds exactly the input up to here.
  std::optional<InputPosition> end;
};

// The runs that no merge has replaced, in the order of the input. Each has the number of its entry.
class RunList {
 public:
  // Whether those runs exist and are neighbours, in that order.
  [[nodiscard]] bool are_neighbours(const std::vector<std::uint64_t>& numbers) const;
  // `run` takes the place of the neighbours `merged`, which are returned, or else goes last.
  std::vector<SavedRun> add(SavedRun run, const std::vector<std::uint64_t>& merged);
  [[nodiscard]] bool empty() const { return by_place_.empty(); }
  std::vector<SavedRun> take() &&;

 private:
  struct Numbered {
    std::uint64_t number = 0;
    SavedRun run;
  };

  std::vector<std::uint64_t> places_;  // By number: that of the first spill that went into the run.
  std::map<std::uint64_t, Numbered> by_place_;
};

// The result was whole, and about to take the target's place.
struct BegunCommit {
  std::string draft;  // An absolute path.
  std::string target;
};

struct Manifest {
  ManifestHead head;
  std::vector<SavedRun> runs;
  std::optional<BegunCommit> commit;
};

// Returns the number of bytes written.
std::uint64_t write_manifest(const Manifest& manifest, const Facts& facts, ByteSink& sink);
// The entry to append at `offset`. A run that was `merged` from others ends where they do.
std::string encode_manifest_entry(const SavedRun& run, const std::vector<std::uint64_t>& merged,
                                  std::uint64_t offset);
std::string encode_manifest_entry(const BegunCommit& commit, std::uint64_t offset);
// Visits each fact in turn. Throws Error (corrupt) if the head is damaged, and the facts that were
// visited then mean nothing.
Manifest read_manifest(ByteSource& source, const std::function<void(const Fact&)>& visit);

}  // namespace spillway
