#include "libsort/engine/spill/manifest.h"

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "libsort/base/byte_cursor.h"

namespace spillway {
namespace {

constexpr std::string_view kManifestMagic = "SPWM";
constexpr std::size_t kPreambleBytes = kManifestMagic.size() + sizeof kManifestVersion;
constexpr std::size_t kNumberBytes = sizeof(std::uint64_t);
constexpr std::uint64_t kRunEntry = 1;
constexpr std::uint64_t kCommitEntry = 2;

using FactVisitor = std::function<void(const Fact&)>;

// One function for each structure serves both directions, so the two cannot disagree.
template <typename Coder, typename Head, typename AllFacts>
void code_head(Coder& coder, Head& head, const AllFacts& facts) {
  coder.number(head.made_directory);
  coder.number(head.block_bytes);
  coder.list(facts, [&](auto& fact) {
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

// The size and the checksum of an entry's payload, which is never held whole.
class PayloadDigest final : public ByteSink {
 public:
  explicit PayloadDigest(std::uint64_t entry_offset) {
    XXH3_64bits_reset_withSeed(&state_, entry_offset);
  }

  void write(std::string_view bytes) override {
    XXH3_64bits_update(&state_, bytes.data(), bytes.size());
    size_ += bytes.size();
  }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::uint64_t checksum() const { return XXH3_64bits_digest(&state_); }

 private:
  XXH3_state_t state_{};
  std::uint64_t size_ = 0;
};

class EntryWriter {
 public:
  explicit EntryWriter(ByteSink& sink) : sink_(sink) {}

  void number(auto... values) { (put(values), ...); }
  void text(std::string_view value) {
    put(value.size());
    sink_.write(value);
  }
  void list(const auto& items, auto code) {
    put(items.size());
    for (const auto& item : items) code(item);
  }
  void list(const Facts& facts, auto code) {
    put(facts.count);
    for (std::size_t index = 0; index < facts.count; ++index) {
      const Fact fact = facts.at(index);
      code(fact);
    }
  }
  void optional(const auto& item, auto code) {
    put(item ? 1 : 0);
    if (item) code(*item);
  }

 private:
  void put(std::uint64_t value) {
    std::array<char, kNumberBytes> bytes;
    store(bytes.data(), value);
    sink_.write({bytes.data(), bytes.size()});
  }

  ByteSink& sink_;
};

// The checksum precedes the payload, so `code_payload` runs twice. Returns the entry's size.
std::uint64_t write_entry(ByteSink& sink, std::uint64_t offset,
                          const std::function<void(EntryWriter&)>& code_payload) {
  PayloadDigest digest(offset);
  EntryWriter measured(digest);
  code_payload(measured);
  EntryWriter entry(sink);
  entry.number(digest.checksum(), digest.size());
  code_payload(entry);
  return 2 * kNumberBytes + digest.size();
}

std::string encode_entry(std::uint64_t offset,
                         const std::function<void(EntryWriter&)>& code_payload) {
  std::string bytes;
  StringSink sink(bytes);
  write_entry(sink, offset, code_payload);
  return bytes;
}

// Reads the entry at the cursor. After the first thing that is amiss, it yields only zeros.
class EntryReader {
 public:
  explicit EntryReader(ByteCursor& input) : input_(input), digest_(input.offset()) {
    is_sound_ = input.peek(2 * kNumberBytes).size() >= 2 * kNumberBytes;
    if (!is_sound_) return;
    checksum_ = load<std::uint64_t>(input.take(kNumberBytes).data());
    size_ = load<std::uint64_t>(input.take(kNumberBytes).data());
  }

  void number(auto&... values) { (narrow(values, get()), ...); }
  void text(std::string& value) { value = take(get()); }
  void list(auto& items, auto code) {
    for (std::uint64_t left = get(); left > 0 && is_sound_; --left) code(items.emplace_back());
  }
  void list(const FactVisitor& visit, auto code) {
    Fact fact;
    for (std::uint64_t left = get(); left > 0 && is_sound_; --left) {
      code(fact);
      visit(fact);
    }
  }
  void optional(auto& item, auto code) {
    if (get() != 0) code(item.emplace());
  }

  [[nodiscard]] bool was_whole() const {
    return is_sound_ && digest_.size() == size_ && digest_.checksum() == checksum_;
  }

 private:
  std::string_view take(std::uint64_t size) {
    is_sound_ = is_sound_ && size <= size_ - digest_.size() && input_.peek(size).size() >= size;
    if (!is_sound_) return {};
    const std::string_view taken = input_.take(size);
    digest_.write(taken);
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

  ByteCursor& input_;
  std::uint64_t checksum_ = 0;
  std::uint64_t size_ = 0;
  PayloadDigest digest_;  // Of what has been taken.
  bool is_sound_ = false;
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

std::uint64_t write_manifest(const Manifest& manifest, const Facts& facts, ByteSink& sink) {
  std::uint64_t size = 0;
  const auto append = [&](std::string_view bytes) {
    sink.write(bytes);
    size += bytes.size();
  };
  std::string preamble(kManifestMagic);
  preamble.resize(kPreambleBytes);
  store(&preamble[kManifestMagic.size()], kManifestVersion);
  append(preamble);
  size +=
      write_entry(sink, size, [&](EntryWriter& head) { code_head(head, manifest.head, facts); });
  for (const SavedRun& run : manifest.runs) append(encode_manifest_entry(run, {}, size));
  if (manifest.commit) append(encode_manifest_entry(*manifest.commit, size));
  return size;
}

std::string encode_manifest_entry(const SavedRun& run, const std::vector<std::uint64_t>& merged,
                                  std::uint64_t offset) {
  return encode_entry(offset, [&](EntryWriter& entry) {
    entry.number(kRunEntry);
    code_run(entry, run, merged);
  });
}

std::string encode_manifest_entry(const BegunCommit& commit, std::uint64_t offset) {
  return encode_entry(offset, [&](EntryWriter& entry) {
    entry.number(kCommitEntry);
    code_commit(entry, commit);
  });
}

Manifest read_manifest(ByteSource& source, const std::function<void(const Fact&)>& visit) {
  const std::string name(source.name());
  ByteCursor input;
  input.reset(source);
  const std::string_view bytes = input.peek(kPreambleBytes);
  if (bytes.size() < kPreambleBytes || !bytes.starts_with(kManifestMagic)) {
    throw damaged_data(name, 0, "it does not start as a manifest does");
  }
  const auto version = load<std::uint32_t>(&bytes[kManifestMagic.size()]);
  if (version != kManifestVersion) {
    throw Error(ErrorCode::corrupt, name + " has version " + std::to_string(version) +
                                        ", which this Spillway does not know");
  }

  input.skip(kPreambleBytes);

  Manifest manifest;
  EntryReader head(input);
  code_head(head, manifest.head, visit);
  if (!head.was_whole()) throw damaged_data(name, kPreambleBytes, "the checksum does not match");

  RunList runs;
  for (;;) {
    EntryReader entry(input);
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
