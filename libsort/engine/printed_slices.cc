#include "libsort/engine/printed_slices.h"

#include <utility>

namespace spillway {
namespace {

// Holds the start of a slice as entries: a Head, and then a record or one of its texts.
class PrintedSlice final : public SliceBuffer, private Emit {
 public:
  using Head = std::uint64_t;  // Twice the size, plus 1 for a text.

  PrintedSlice(const Team& team, const MergeRules& rules, const PrinterFactory& make_printer)
      : team_(team),
        ends_keys_(rules.keeps_keys_whole),
        printer_(make_printer ? make_printer() : nullptr) {}

  void fill(MergeCursor& cursor, std::size_t most_bytes) override {
    while (!unread_.empty() || !(unread_ = take(cursor)).empty()) {
      const std::size_t size = unread_.front().size;
      if (used_ + size + (printer_ ? printer_->most_bytes(size) : 0) > most_bytes) return;
      print_next();
    }
  }

  // Passes on the entries, and then the rest of the slice.
  void read(MergeCursor& cursor, const PrintedReader& reader) {
    reader_ = &reader;
    for (const char *at = bytes_.data(), *end = at + std::exchange(used_, 0); at != end;) {
      const auto head = load<Head>(at);
      const std::string_view entry(at + sizeof head, head / 2);
      head % 2 != 0 ? reader.on_text(entry) : give_record(entry);
      at = entry.end();
    }
    while (!unread_.empty() || !(unread_ = take(cursor)).empty()) print_next();
    if (printer_) printer_->end_key(*this);
    reader_ = nullptr;
  }

 private:
  std::span<const SortedRecord> take(MergeCursor& cursor) const {
    team_.throw_if_failed();
    return cursor.take();
  }

  void give_record(std::string_view record) const {
    reader_->on_record(record);
    if (!printer_) reader_->on_text(record);
  }

  void print_next() {
    const std::span<const SortedRecord> next = std::exchange(unread_, unread_.subspan(1)).first(1);
    const std::string_view record = next.front().bytes();

    if (printer_ && ends_keys_ && !next.front().repeats()) printer_->end_key(*this);
    reader_ != nullptr ? give_record(record) : keep({&record, 1}, 2 * record.size());
    if (printer_) printer_->print(next, *this);
  }

  void overflow(std::span<const std::string_view> parts, std::size_t size) override {
    if (reader_ == nullptr) return keep(parts, 2 * size + 1);
    if (parts.size() == 1) return reader_->on_text(parts[0]);
    keep(parts, 2 * size + 1);
    used_ = 0;
    reader_->on_text({bytes_.data() + sizeof(Head), size});
  }

  void keep(std::span<const std::string_view> parts, Head head) {
    bytes_.grow_to(used_ + sizeof head + head / 2);
    char* out = bytes_.data() + used_;
    store(out, head);
    out += sizeof head;
    for (const std::string_view part : parts) out = copy_exactly(out, part);
    used_ = out - bytes_.data();
  }

  const Team& team_;
  const bool ends_keys_;
  const std::unique_ptr<Printer> printer_;
  const PrintedReader* reader_ = nullptr;  // Set while it is this slice's turn.
  std::span<const SortedRecord> unread_;
  Pages bytes_;
  std::size_t used_ = 0;
};

SliceBuffers printed_buffers(const Team& team, const Engine& engine,
                             const PrinterFactory& make_printer) {
  const Extent& extent = engine.extent();
  const std::size_t text_bytes = sizeof(PrintedSlice::Head) + extent.bytes / (extent.records + 1);
  return {[&] { return std::make_unique<PrintedSlice>(team, engine.rules(), make_printer); },
          sizeof(PrintedSlice::Head) + (make_printer ? text_bytes : 0)};
}

}  // namespace

PrintedSlices::PrintedSlices(Context& context, Engine& engine, const PrinterFactory& make_printer)
    : context_(context),
      engine_(engine),
      slices_(engine.slices(printed_buffers(context.team, engine, make_printer))) {}

std::uint64_t PrintedSlices::read(const PrintedReader& reader) {
  std::uint64_t texts = 0;
  std::uint64_t weight = 0;  // Since progress was last reported.
  const PrintedReader counting{[&](std::string_view record) {
                                 reader.on_record(record);
                                 weight += record.size() + 1;
                                 if (weight >= kMiB)
                                   context_.meter.advance(std::exchange(weight, 0));
                               },
                               [&](std::string_view text) {
                                 reader.on_text(text);
                                 ++texts;
                               }};
  while (MergeAhead::SliceMerger* const merger = slices_.next_slice())
    static_cast<PrintedSlice&>(*merger->buffer).read(merger->cursor, counting);
  context_.meter.advance(weight);
  engine_.end_reading();
  return texts;
}

}  // namespace spillway
