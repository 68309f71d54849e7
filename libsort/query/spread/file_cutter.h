// Finds the places where a file of text can be cut between two records.
//
// Whether a line break lies within quotes depends on all that precedes it, so a quick cut through
// CSV is a guess. The part before it checks it, because that must not end within quotes.
#pragma once

#include "libsort/engine/plan.h"
#include "libsort/io/decoded_pieces.h"
#include "libsort/query/inputs/input_survey.h"
#include "libsort/records/record_reader.h"

namespace spillway {

class FileCutter {
 public:
  struct Found {
    InputCut cut;
    std::uint64_t line = 1;  // Of the record after it.
  };

  // Borrows all. `format` is that of the stored text.
  FileCutter(const InputFile& file, const InputFormat& format, const Plan& plan);

  [[nodiscard]] bool can_cut() const;

  // Both give a cut soon after each of the ascending `offsets`, as far as there are any. Each lies
  // below the header and above the footer. A file whose blocks cannot be told apart gets none.
  // The first reads only a little at each offset.
  [[nodiscard]] std::vector<Found> guess(std::span<const std::uint64_t> offsets) const;
  // This one reads all, tells `advance` of the bytes, and throws Error for a quote that is broken.
  [[nodiscard]] std::vector<Found> scan(std::span<const std::uint64_t> offsets,
                                        const std::function<void(std::size_t)>& advance) const;

 private:
  class Ranges;

  [[nodiscard]] RecordReader read(const std::shared_ptr<Ranges>& ranges, Header& header) const;
  [[nodiscard]] std::optional<std::uint64_t> guess_at(RangeDecoder& decoder,
                                                      std::uint64_t offset) const;
  [[nodiscard]] std::optional<std::size_t> first_record_in(std::string_view bytes) const;
  [[nodiscard]] std::size_t first_row_in(std::string_view bytes, std::size_t line) const;

  const InputFile& file_;
  const InputFormat& format_;
  const Plan& plan_;
  const SplitFile stored_;
};

}  // namespace spillway
