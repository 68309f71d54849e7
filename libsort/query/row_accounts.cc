#include "libsort/query/row_accounts.h"

#include <spillway/error.h>
#include <string>

namespace spillway {

void require_count(bool holds, const char* step, std::uint64_t expected, std::uint64_t found) {
  if (holds) return;
  throw Error(ErrorCode::corrupt, std::string("the sort has lost count of its records: ") + step +
                                      " has " + std::to_string(found) + " in place of " +
                                      std::to_string(expected) +
                                      "; no output file is replaced, and this is a fault in "
                                      "Spillway or in the machine, so please report it");
}

std::uint64_t RowAccounts::check(const Meter& meter) const {
  const std::uint64_t left = meter.input_records + resumed - meter.skipped_records +
                             meter.combiner_output_records - meter.combiner_input_records;
  // Under a limit, records are dropped before it is known whether they would have been combined.
  const std::uint64_t wanted = std::min(left, limit);
  require_count(sorted == wanted || (is_combined && limit != UINT64_MAX && sorted < wanted),
                "the last merge", wanted, sorted);
  const std::uint64_t printed = resorted.value_or(meter.output_records);
  require_count(printed == sorted || !prints_each_once, "the result", sorted, printed);
  const std::uint64_t written = std::min(printed, second_limit);
  require_count(meter.output_records == written, "the output", written, meter.output_records);
  return left - sorted + printed - written;
}

}  // namespace spillway
