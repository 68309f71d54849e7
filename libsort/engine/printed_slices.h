// Hands the last merge to one reader, while all members merge and print the slices ahead of it.
#pragma once

#include "libsort/engine/engine.h"

namespace spillway {

struct PrintedReader {
  // Is given each record of the merge, and then what that is printed as. Slack follows a record.
  std::function<void(std::string_view record)> on_record;
  std::function<void(std::string_view text)> on_text;
};

class PrintedSlices {
 public:
  // Borrows both. The engine has been finished. From here on its memory_bytes() include the slices.
  PrintedSlices(Context& context, Engine& engine, const PrinterFactory& make_printer);

  // Member 0 only. Reads to the end, and returns how many texts there were.
  std::uint64_t read(const PrintedReader& reader);

 private:
  Context& context_;
  Engine& engine_;
  MergeAhead& slices_;
};

}  // namespace spillway
