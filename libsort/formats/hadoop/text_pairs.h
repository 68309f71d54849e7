// Typed pairs as lines of text: key, TAB, value, each as Hadoop prints it. Nothing is escaped.
#pragma once

#include "libsort/formats/hadoop/line_reader.h"
#include "libsort/formats/hadoop/pairs.h"
#include "libsort/formats/hadoop/writable.h"

namespace spillway {

struct PairTypes {
  const Writable* key = nullptr;
  const Writable* value = nullptr;
};

// Reads as Hadoop's KeyValueTextInputFormat does: a line ends at LF, CRLF or CR, and splits at its
// first TAB; without one, the value is empty. A cell that does not parse is an Error (bad_input).
class TextPairReader final : public PairReader {
 public:
  // Borrows `text`. A byte order mark is dropped only where a file starts.
  TextPairReader(ByteSource& text, PairTypes types, bool starts_file = true);

  bool next(Pair& pair) override;
  [[nodiscard]] std::string place() const override { return lines_.place(); }

 private:
  void parse(const Writable& type, std::string_view role, std::string_view cell,
             std::string& serialized) const;

  LineReader lines_;
  const PairTypes types_;
  std::string_view line_;
  std::string key_;
  std::string value_;
};

// What becomes of a record that holds a TAB or a line end where text would take it for a separator.
enum class Separators { print, refuse };

// Under Separators::refuse, throws Error (bad_input) for a record that would be read back as
// others.
class SeparatorCheck {
 public:
  // Borrows `source`, the name of the records' file.
  SeparatorCheck(Separators separators, std::string_view source)
      : refuses_(separators == Separators::refuse), source_(source) {}

  // Call one of these for each record.
  void pair(std::string_view key, std::string_view value);
  void line(std::string_view record);

 private:
  void check(std::string_view role, std::string_view text, std::string_view separators) const;

  bool refuses_;
  std::string_view source_;
  std::uint64_t records_ = 0;
};

// Pairs must be valid for their types.
class TextPairWriter final : public PairWriter {
 public:
  // Borrows `sink`.
  TextPairWriter(ByteSink& sink, PairTypes types, SeparatorCheck check)
      : sink_(sink), types_(types), check_(check) {}

  void append(const Pair& pair) override;
  void finish() override {}

 private:
  ByteSink& sink_;
  const PairTypes types_;
  SeparatorCheck check_;
  std::string line_;
};

}  // namespace spillway
