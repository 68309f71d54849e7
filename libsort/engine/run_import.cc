#include "libsort/engine/run_import.h"

#include "libsort/io/byte_sources.h"
#include "libsort/io/codec_files.h"

namespace spillway {

// The segments of one run so far. Unless they are taken, their space is freed.
class RunImport::Arrival {
 public:
  Arrival(const RunImport& import, const KeyRange& range)
      : import_(import),
        range_(range),
        store_(import.context_.store),
        workspace_(store_.make_workspace()) {}
  Arrival(const Arrival&) = delete;
  Arrival& operator=(const Arrival&) = delete;
  ~Arrival() {
    if (!segments_.empty()) store_.settle();
    for (const Segment& segment : segments_)
      segment.file->release(segment.offset, segment.end_offset - segment.offset);
  }

  void copy(const Stretch& stretch, ByteSource& source) {
    const std::uint64_t size = stretch.stored_bytes();
    SpillFile::Lease file = store_.lease(size);
    const std::uint64_t begin = file->extend(size);
    for (std::uint64_t done = 0; done < size;) {
      SpillStore::Block block = store_.pool().take();
      const std::span room(block.get(), std::min<std::uint64_t>(store_.block_bytes(), size - done));
      for (std::span rest = room; !rest.empty();) {
        const std::size_t count = source.read(rest);
        if (count == 0)
          throw damaged_data(source.name(), done, "it ends within a stretch of a run");
        rest = rest.subspan(count);
      }
      store_.write(*file, std::move(block), room.size(), begin + done, workspace_);
      done += room.size();
    }
    const SpillFile& written = *file;
    file.reset();
    store_.submit();
    add(stretch, written, begin);
  }

  void add(const Stretch& stretch, const SpillFile& file, std::uint64_t offset) {
    Segment segment = stretch.segment;
    segment.file = &file;
    segment.moved_bytes = offset - segment.offset;
    for (auto* const place : {&segment.offset, &segment.index_offset, &segment.end_offset})
      *place += segment.moved_bytes;
    if (!stretch.is_edge) return segments_.push_back(std::move(segment));
    std::ranges::move(import_.rewrite({segment}, range_, true, workspace_),
                      std::back_inserter(segments_));
  }

  std::vector<Segment> take() { return std::exchange(segments_, {}); }

 private:
  const RunImport& import_;
  const KeyRange& range_;
  SpillStore& store_;
  Workspace workspace_;
  std::vector<Segment> segments_;
};

void RunImport::copy(std::size_t run, const KeyRange& range, ByteSource& source) {
  Arrival arrival(*this, range);
  ByteCursor input;
  input.reset(source);
  while (!input.at_end()) arrival.copy(Stretch::read(input), input);
  runs_[run] = arrival.take();
}

// A borrowed file stays open until the last merge, so beyond the limit on those it is copied too.
void RunImport::borrow(std::size_t run, const KeyRange& range, const std::string& directory,
                       std::span<const Stretch> stretches) {
  Arrival arrival(*this, range);
  std::map<std::size_t, const SpillFile*> files;
  for (const Stretch& stretch : stretches) {
    const SpillFile*& file = files[stretch.file];
    if (file == nullptr) {
      File opened = File::open_input(directory + "/" + exported_file_name(stretch.file));
      opened.mark_temporary();
      if (--spare_descriptors_ < 0) {
        const FileRandomSource whole(std::move(opened));
        SliceSource bytes(whole, stretch.segment.offset, stretch.segment.end_offset);
        arrival.copy(stretch, bytes);
        continue;
      }
      file = &context_.store.borrow(std::move(opened));
    }
    arrival.add(stretch, *file, stretch.segment.offset);
  }
  runs_[run] = arrival.take();
}

std::vector<Segment> RunImport::rewrite(std::vector<Segment> segments, const KeyRange& range,
                                        bool keeps_packed, Workspace& workspace) const {
  const Schema& schema = engine_.rules().schema;
  Run run(schema, context_.store, std::move(segments));
  RunWriter writer(schema, context_.store, workspace);
  {
    SlicedMerge merge({schema}, {&run});
    MergeCursor cursor(merge, workspace, context_.meter);
    cursor.next_slice();
    const bool is_packed = keeps_packed && cursor.keep_packed();
    KeyEncoder encode(schema.order);
    const auto count_before = [&](std::span<const SortedRecord> records, const KeyPrefix& bound) {
      return count_while(records.size(), [&](std::size_t at) {
        Packing::Room room;
        const std::string_view plain =
            is_packed ? schema.packing->unpack(records[at].data, room) : records[at].bytes();
        return bound.compare(schema.order, encode(schema.without_trailer(plain))) > 0;
      });
    };
    const KeyPrefix lower{range.lower};
    const KeyPrefix upper{range.upper.value_or(range.lower)};
    for (std::span<const SortedRecord> records; !(records = cursor.take()).empty();) {
      if (range.upper) records = records.first(count_before(records, upper));
      records = records.subspan(count_before(records, lower));
      is_packed ? writer.append_packed(records) : writer.append(records);
    }
  }
  run.release();
  return writer.finish();
}

// Ties go to packed records, so where that shows, none may follow a record that is not packed.
Extent RunImport::finish() {
  Extent extent;
  bool has_unpacked = false;
  for (std::vector<Segment>& run : runs_) {
    if (run.empty()) continue;
    if (run[0].is_packed && has_unpacked && !engine_.rules().schema.order.is_total())
      run = rewrite(std::move(run), {}, false, context_.workspace(0));
    has_unpacked |= !run[0].is_packed;
    for (const Segment& segment : run) extent += segment.extent;
    engine_.add_run(std::move(run));
  }
  return extent;
}

}  // namespace spillway
