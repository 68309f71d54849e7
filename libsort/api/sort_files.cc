#include <spillway/sort_files.h>

#include "libsort/keys/explain.h"
#include "libsort/query/checks/check_files.h"
#include "libsort/query/compile.h"

namespace spillway {

Stats sort_files(const FileSortOptions& options) {
  const SortRequest request = compile_request(options);
  if (request.underline_keys && options.on_note) {
    for (const std::string& note : ordering_notes(request.records.ordering)) options.on_note(note);
  }
  return sort_request(request);
}

std::optional<Disorder> check_order(const FileSortOptions& options) {
  const SortRequest request = compile_request(options);
  return check_files(request.inputs, request.records, request.settings, Check::first_disorder)
      .first_disorder;
}

}  // namespace spillway
