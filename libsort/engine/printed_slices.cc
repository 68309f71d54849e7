#include "libsort/engine/printed_slices.h"

#include <utility>

namespace spillway {
namespace {

// Holds the start of a slice, with its texts back to back. Without a printer they are its records.
class PrintedSlice final : public SliceBuffer, private Emit {
 public:
  using Entry = PrintedTexts::Entry;

  PrintedSlice(Context& context, const MergeRules& rules, const Printing& printing)
      : context_(context),
        tagger_(printing.tagger),
        ends_keys_(rules.keeps_keys_whole),
        printer_(printing.make_printer ? printing.make_printer() : nullptr) {
    terminator_ = printing.terminator.value_or('\0');
    terminator_bytes_ = printing.terminator ? 1 : 0;
  }

  void fill(MergeCursor& cursor, std::size_t most_bytes) override {
    while (!unread_.empty() || !(unread_ = take(cursor)).empty()) {
      const std::size_t size = unread_.front().size;
      const std::size_t used_bytes = last_.text_end + record_bytes_ + count_ * sizeof(Entry);
      if (used_bytes + size + (printer_ ? printer_->most_bytes(size) : 0) > most_bytes) return;
      print_next();
    }
  }

  // Passes on what it holds, and then the rest of the slice, which it does not copy.
  void read(MergeCursor& cursor, const PrintedReader& reader) {
    if (count_ > 0) {
      reader({texts_.data(),
              printer_ ? records_.data() : texts_.data(),
              {entries_.as<Entry>() + 1, count_},
              terminator_bytes_});
    }
    reader_ = &reader;
    while (!unread_.empty() || !(unread_ = take(cursor)).empty()) print_next();
    if (printer_) printer_->end_key(*this);
    context_.meter.advance(std::exchange(unreported_weight_, 0));
    reader_ = nullptr;
    last_ = {};
    count_ = record_bytes_ = 0;
  }

 private:
  std::span<const SortedRecord> take(MergeCursor& cursor) {
    context_.team.throw_if_failed();
    if (unreported_weight_ >= 256 * kKiB)
      context_.meter.advance(std::exchange(unreported_weight_, 0));
    // A printer may give a key's last texts when the merge has gone on from its record.
    if (ends_keys_ && printer_ && !is_record_kept_) keep_record(0);
    return cursor.take();
  }

  void print_next() {
    const std::span<const SortedRecord> next = std::exchange(unread_, unread_.subspan(1)).first(1);
    if (printer_ && ends_keys_ && !next.front().repeats()) printer_->end_key(*this);
    record_ = next.front().bytes();
    is_record_kept_ = false;
    unreported_weight_ += record_.size() + 1;
    last_.weight_end += static_cast<std::uint32_t>(record_.size() + 1);
    if (tagger_) {
      last_.tag = tagger_(record_);
    } else if (reader_ == nullptr) {
      last_.tag = (printer_ ? record_bytes_ : last_.text_end) << 32 | record_.size();
      if (printer_) keep_record(std::exchange(record_bytes_, record_bytes_ + record_.size()));
    }
    printer_ ? printer_->print(next, *this) : overflow({&record_, 1}, record_.size());
  }

  void keep_record(std::size_t offset) {
    records_.grow_to(offset + record_.size());
    copy_with_slack(records_.data() + offset, record_.data(), record_.size());
    record_ = {records_.data() + offset, record_.size()};
    is_record_kept_ = true;
  }

  void overflow(std::span<const std::string_view> parts, std::size_t size) override {
    if (reader_ != nullptr && parts.size() == 1) return (*reader_)({parts[0], record_, last_.tag});
    const std::size_t begin = reader_ != nullptr ? 0 : last_.text_end;
    texts_.grow_to(begin + size + 1);
    char* out = texts_.data() + begin;
    for (const std::string_view part : parts) out = copy_exactly(out, part);
    if (reader_ != nullptr) return (*reader_)({{texts_.data(), size}, record_, last_.tag});
    *out = terminator_;
    last_.text_end += static_cast<std::uint32_t>(size + terminator_bytes_);
    entries_.grow_to((++count_ + 1) * sizeof(Entry));
    entries_.as<Entry>()[count_] = last_;
  }

  Context& context_;
  const std::function<std::uint64_t(std::string_view)> tagger_;
  const bool ends_keys_;
  const std::unique_ptr<Printer> printer_;
  const PrintedReader* reader_ = nullptr;  // Set while it is this slice's turn.
  std::span<const SortedRecord> unread_;
  std::string_view record_;  // The last that was printed.
  bool is_record_kept_ = true;
  std::uint64_t unreported_weight_ = 0;

  Pages texts_;
  Pages records_;
  Pages entries_;
  std::size_t record_bytes_ = 0;
  std::size_t count_ = 0;
  Entry last_;
};

SliceBuffers printed_buffers(Context& context, const Engine& engine, const Printing& printing) {
  const Extent& extent = engine.extent();
  const bool copies_records = printing.make_printer && !printing.tagger;
  return {
      [&] { return std::make_unique<PrintedSlice>(context, engine.rules(), printing); },
      sizeof(PrintedSlice::Entry) + 1 + (copies_records ? extent.bytes / (extent.records + 1) : 0)};
}

}  // namespace

PrintedSlices::PrintedSlices(Context& context, Engine& engine, const Printing& printing)
    : engine_(engine), slices_(engine.slices(printed_buffers(context, engine, printing))) {}

std::uint64_t PrintedSlices::read(const PrintedReader& reader) {
  std::uint64_t count = 0;
  const PrintedReader counting = [&](const PrintedTexts& texts) {
    reader(texts);
    count += texts.size();
  };
  while (MergeAhead::SliceMerger* const merger = slices_.next_slice())
    static_cast<PrintedSlice&>(*merger->buffer).read(merger->cursor, counting);
  engine_.end_reading();
  return count;
}

}  // namespace spillway
