#include "libsort/api/arrow_stream.h"

#include "libsort/base/errors.h"
#include "libsort/formats/arrow/stream.h"

namespace spillway {

void detail::sort_stream(ArrowArrayStream* input, const ArrowSortOptions& options,
                         ArrowArrayStream* output, std::shared_ptr<void> host) {
  struct Kept {
    std::shared_ptr<void> host;
    ArrowSorter sorter;
  };
  std::shared_ptr<Kept> kept;
  {
    columnar::InputStream batches(input);
    require(output != nullptr, "the output stream is null");
    kept = std::make_shared<Kept>(Kept{std::move(host), {batches.schema(), options}});
    batches.for_each_batch([&](const ArrowArray& batch) { kept->sorter.add(batch); });
  }
  kept->sorter.finish();
  columnar::export_stream({[kept](ArrowSchema* schema) { kept->sorter.get_schema(schema); },
                           [kept](ArrowArray* batch) { return kept->sorter.next(batch); }},
                          output);
}

void sort_arrow(ArrowArrayStream* input, const ArrowSortOptions& options,
                ArrowArrayStream* output) {
  detail::sort_stream(input, options, output, nullptr);
}

}  // namespace spillway
