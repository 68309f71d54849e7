#include "libsort/formats/arrow/array_access.h"

#include "libsort/base/errors.h"

namespace spillway::columnar {

void fail_on_array(const Field& field, const char* problem) {
  throw Error(ErrorCode::bad_input, "a batch is not valid in " + in_quotes(field.name) +
                                        ", of type " + field.type_name() + ": " + problem);
}

std::int64_t run_at(const Field& field, const ArrowArray& array, std::int64_t position) {
  const ArrowArray& ends = *array.children[0];
  std::int64_t run = 0;
  for (std::int64_t after = ends.length; run < after;) {
    const std::int64_t middle = run + (after - run) / 2;
    if (integer_at(buffer_of(ends, 1), ends.offset + middle, field.children[0]) >
        static_cast<std::uint64_t>(position)) {
      after = middle;
    } else {
      run = middle + 1;
    }
  }
  if (run >= std::min(ends.length, array.children[1]->length))
    fail_on_array(field, "its runs end too early");
  return run;
}

}  // namespace spillway::columnar
