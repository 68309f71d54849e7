// Typed pairs as lines of text: key, TAB, value, each as Hadoop prints it. Nothing is escaped.
#pragma once

#include "libsort/hadoop/line_reader.h"
#include "libsort/hadoop/pairs.h"
#include "libsort/hadoop/writable.h"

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

// Pairs must be valid for their types.
class TextPairWriter final : public PairWriter {
 public:
  // Borrows `sink`.
  TextPairWriter(ByteSink& sink, PairTypes types) : sink_(sink), types_(types) {}

  void append(const Pair& pair) override;
  void finish() override {}

 private:
  ByteSink& sink_;
  const PairTypes types_;
  std::string line_;
};

}  // namespace spillway
