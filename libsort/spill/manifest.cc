#include "libsort/spill/manifest.h"

#include <xxhash.h>

#include "libsort/hadoop/byte_cursor.h"

namespace spillway {
namespace {

constexpr std::string_view kManifestMagic = "SPWM";
constexpr std::size_t kPreambleBytes = kManifestMagic.size() + sizeof kManifestVersion;
constexpr std::size_t kNumberBytes = sizeof(std::uint64_t);
constexpr std::uint64_t kRunEntry = 1;
constexpr std::uint64_t kCommitEntry = 2;

// One function for each structure serves both directions, so the two cannot disagree.
template <typename Coder, typename Head>
void code_head(Coder& coder, Head& head) {
  coder.number(head.made_directory);
  coder.number(head.block_bytes);
  coder.list(head.facts, [&](auto& fact) {
    coder.text(fact.name);
    coder.text(fact.value);
  });
}

template <typename Coder, typename Saved, typename Numbers>
void code_run(Coder& coder, Saved& run, Numbers& merged) {
  coder.list(merged, [&](auto& number) { coder.number(number); });
  coder.optional(run.end, [&](auto& end) { coder.number(end.file, end.offset, end.line); });
  coder.list(run.segments, [&](auto& saved) {
    auto& segment = saved.segment;
    coder.number(saved.file_number, segment.offset, segment.index_offset, segment.end_offset,
                 segment.blocks, segment.longest_record_bytes, segment.extent.records,
                 segment.extent.bytes, segment.digest);
  });
}

template <typename Coder, typename Commit>
void code_commit(Coder& coder, Commit& commit) {
  coder.text(commit.draft);
  coder.text(commit.target);
}

class EntryWriter {
 public:
  void number(auto... values) { (put(values), ...); }
  void text(std::string_view value) {
    put(value.size());
    bytes_ += value;
  }
  void list(const auto& items, auto code) {
    put(items.size());
    for (const auto& item : items) code(item);
  }
  void optional(const auto& item, auto code) {
    put(item ? 1 : 0);
    if (item) code(*item);
  }

  [[nodiscard]] std::string framed(std::uint64_t offset) const {
    EntryWriter frame;
    frame.put(XXH3_64bits_withSeed(bytes_.data(), bytes_.size(), offset));
    frame.text(bytes_);
    return std::move(frame.bytes_);
  }

 private:
  void put(std::uint64_t value) {
    bytes_.resize(bytes_.size() + kNumberBytes);
    store(&bytes_[bytes_.size() - kNumberBytes], value);
  }

  std::string bytes_;
};

// After the first thing that is amiss, it yields only zeros.
class EntryReader {
 public:
  explicit EntryReader(std::string_view bytes, bool is_sound = true)
      : rest_(bytes), is_sound_(is_sound) {}

  // The entry at `offset`, which moves past it.
  static EntryReader at(std::string_view manifest, std::size_t& offset) {
    EntryReader frame(manifest.substr(offset));
    const std::uint64_t checksum = frame.get();
    const std::string_view payload = frame.take(frame.get());
    const bool matches = XXH3_64bits_withSeed(payload.data(), payload.size(), offset) == checksum;
    offset = manifest.size() - frame.rest_.size();
    return EntryReader(payload, frame.is_sound_ && matches);
  }

  void number(auto&... values) { (narrow(values, get()), ...); }
  void text(std::string& value) { value = take(get()); }
  void list(auto& items, auto code) {
    for (std::uint64_t left = get(); left > 0 && is_sound_; --left) code(items.emplace_back());
  }
  void optional(auto& item, auto code) {
    if (get() != 0) code(item.emplace());
  }

  [[nodiscard]] bool was_whole() const { return is_sound_ && rest_.empty(); }

 private:
  std::string_view take(std::uint64_t size) {
    is_sound_ &= size <= rest_.size();
    const std::string_view taken = rest_.substr(0, is_sound_ ? size : 0);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::uint64_t get() {
    const std::string_view bytes = take(kNumberBytes);
    return is_sound_ ? load<std::uint64_t>(bytes.data()) : 0;
  }
  template <typename T>
  void narrow(T& to, std::uint64_t value) {
    to = static_cast<T>(value);
    is_sound_ &= to == value;
  }

  std::string_view rest_;
  bool is_sound_;
};

bool is_possible(const SavedSegment& saved) {
  const Segment& segment = saved.segment;
  return saved.file_number < kMaxRunFiles && segment.offset < segment.index_offset &&
         segment.index_offset < segment.end_offset && segment.end_offset <= INT64_MAX;
}

}  // namespace

bool RunList::are_neighbours(const std::vector<std::uint64_t>& numbers) const {
  if (numbers.empty()) return true;
  auto next = numbers[0] < places_.size() ? by_place_.find(places_[numbers[0]]) : by_place_.end();
  return std::all_of(numbers.begin(), numbers.end(), [&](std::uint64_t number) {
    return next != by_place_.end() && next++->second.number == number;
  });
}

std::vector<SavedRun> RunList::add(SavedRun run, const std::vector<std::uint64_t>& merged) {
  std::vector<SavedRun> replaced;
  replaced.reserve(merged.size());
  for (const std::uint64_t number : merged) {
    replaced.push_back(std::move(by_place_.extract(places_[number]).mapped().run));
    run.end = replaced.back().end;
  }
  const std::uint64_t number = places_.size();
  places_.push_back(merged.empty() ? number : places_[merged[0]]);
  by_place_[places_.back()] = {number, std::move(run)};
  return replaced;
}

std::vector<SavedRun> RunList::take() && {
  std::vector<SavedRun> runs;
  runs.reserve(by_place_.size());
  for (auto& [place, numbered] : by_place_) runs.push_back(std::move(numbered.run));
  return runs;
}

std::string encode_manifest(const Manifest& manifest) {
  std::string bytes(kManifestMagic);
  bytes.resize(kPreambleBytes);
  store(&bytes[kManifestMagic.size()], kManifestVersion);
  EntryWriter head;
  code_head(head, manifest.head);
  bytes += head.framed(bytes.size());
  for (const SavedRun& run : manifest.runs) bytes += encode_manifest_entry(run, {}, bytes.size());
  if (manifest.commit) bytes += encode_manifest_entry(*manifest.commit, bytes.size());
  return bytes;
}

std::string encode_manifest_entry(const SavedRun& run, const std::vector<std::uint64_t>& merged,
                                  std::uint64_t offset) {
  EntryWriter entry;
  entry.number(kRunEntry);
  code_run(entry, run, merged);
  return entry.framed(offset);
}

std::string encode_manifest_entry(const BegunCommit& commit, std::uint64_t offset) {
  EntryWriter entry;
  entry.number(kCommitEntry);
  code_commit(entry, commit);
  return entry.framed(offset);
}

Manifest decode_manifest(std::string_view bytes, const std::string& name) {
  if (bytes.size() < kPreambleBytes || !bytes.starts_with(kManifestMagic)) {
    throw damaged_data(name, 0, "it does not start as a manifest does");
  }
  const auto version = load<std::uint32_t>(&bytes[kManifestMagic.size()]);
  if (version != kManifestVersion) {
    throw Error(ErrorCode::corrupt, name + " has version " + std::to_string(version) +
                                        ", which this Spillway does not know");
  }

  Manifest manifest;
  std::size_t offset = kPreambleBytes;
  EntryReader head = EntryReader::at(bytes, offset);
  code_head(head, manifest.head);
  if (!head.was_whole()) throw damaged_data(name, kPreambleBytes, "the checksum does not match");

  RunList runs;
  for (;;) {
    EntryReader entry = EntryReader::at(bytes, offset);
    std::uint64_t kind = 0;
    entry.number(kind);
    if (kind == kCommitEntry) {
      BegunCommit commit;
      code_commit(entry, commit);
      if (entry.was_whole()) manifest.commit = std::move(commit);
    }
    if (kind != kRunEntry) break;
    SavedRun run;
    std::vector<std::uint64_t> merged;
    code_run(entry, run, merged);
    if (!entry.was_whole() || !runs.are_neighbours(merged) ||
        !std::all_of(run.segments.begin(), run.segments.end(), is_possible)) {
      break;
    }
    runs.add(std::move(run), merged);
  }
  manifest.runs = std::move(runs).take();
  return manifest;
}

}  // namespace spillway
