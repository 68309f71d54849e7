// Hands the last merge to one reader, while all members merge and print the slices ahead of it.
#pragma once

#include "libsort/engine/engine.h"

namespace spillway {

// What some records of the merge are printed as. Each text has the last record before it.
class PrintedTexts {
 public:
  struct Entry {
    std::uint32_t text_end = 0;    // With its terminator.
    std::uint32_t weight_end = 0;  // That of the records so far.
    std::uint64_t tag = 0;         // Or else the record's offset and size, in 32 bits each.
  };

  // `entries` follow one that is all zeros.
  PrintedTexts(const char* texts, const char* records, std::span<const Entry> entries,
               std::size_t terminator_bytes)
      : texts_(texts),
        records_(records),
        entries_(entries.data()),
        size_(entries.size()),
        terminator_bytes_(terminator_bytes) {}
  // One that has no terminator.
  PrintedTexts(std::string_view text, std::string_view record, std::uint64_t tag)
      : only_text_(text), only_record_(record), only_tag_(tag) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string_view text(std::size_t i) const {
    if (entries_ == nullptr) return only_text_;
    return {texts_ + (entries_ + i)[-1].text_end,
            texts_ + entries_[i].text_end - terminator_bytes_};
  }
  // It has one of these two: the tag if there is a tagger. Slack follows the record.
  [[nodiscard]] std::uint64_t tag(std::size_t i) const {
    return entries_ ? entries_[i].tag : only_tag_;
  }
  [[nodiscard]] std::string_view record(std::size_t i) const {
    if (entries_ == nullptr) return only_record_;
    return {records_ + (entries_[i].tag >> 32), entries_[i].tag & UINT32_MAX};
  }

  // Both are of those from `begin` to `end`, which is less than size(). The texts have their
  // terminators.
  [[nodiscard]] std::string_view bytes(std::size_t begin, std::size_t end) const {
    return {texts_ + (entries_ + begin)[-1].text_end, texts_ + (entries_ + end)[-1].text_end};
  }
  [[nodiscard]] std::uint64_t weight(std::size_t begin, std::size_t end) const {
    return (entries_ + end)[-1].weight_end - (entries_ + begin)[-1].weight_end;
  }

 private:
  const char* texts_ = nullptr;
  const char* records_ = nullptr;
  const Entry* entries_ = nullptr;
  std::size_t size_ = 1;
  std::size_t terminator_bytes_ = 0;
  std::string_view only_text_;
  std::string_view only_record_;
  std::uint64_t only_tag_ = 0;
};

using PrintedReader = std::function<void(const PrintedTexts&)>;

struct Printing {
  PrinterFactory make_printer;
  std::optional<char> terminator;
  // Thread-safe. If a number is all that the reader needs of a record, that spares it a copy.
  std::function<std::uint64_t(std::string_view record)> tagger;
};

class PrintedSlices {
 public:
  // Borrows the first two. The engine has been finished. From here on its memory_bytes() include
  // the slices.
  PrintedSlices(Context& context, Engine& engine, const Printing& printing);

  // Member 0 only. Reads to the end, and returns how many texts there were.
  std::uint64_t read(const PrintedReader& reader);

 private:
  Engine& engine_;
  MergeAhead& slices_;
};

}  // namespace spillway
