#include <spillway/arrow.h>

#include "libsort/api/arrow_stream.h"
#include "libsort/api/c/boundary.h"
#include "libsort/formats/arrow/owned.h"

using namespace spillway;
using namespace spillway::c;

namespace {

ArrowSortOptions arrow_options(std::span<const spillway_arrow_key> keys, std::uint32_t flags,
                               const SorterOptions& general) {
  require(flags <= SPILLWAY_DISTINCT, "the flags have an unknown bit");
  require(!general.comparator && !general.combiner && !general.key_prefix && !general.drop_if &&
              general.partitions == 1,
          "a sort of Arrow batches takes no callbacks on records, and no partitions");
  ArrowSortOptions options{.distinct = flags == SPILLWAY_DISTINCT,
                           .settings = general.settings,
                           .limit = general.limit,
                           .budget = general.budget,
                           .host = general.host};
  for (const spillway_arrow_key& key : keys) {
    ArrowKey& added = options.keys.emplace_back(ArrowKey{key.index, order_of(key.order)});
    if (key.column != nullptr) added.column = key.column;
  }
  return options;
}

}  // namespace

spillway_status spillway_sort_arrow(ArrowArrayStream* input, const spillway_arrow_key* keys,
                                    size_t key_count, uint32_t flags,
                                    const spillway_options* options, ArrowArrayStream* output,
                                    spillway_error** error) {
  return attempt(error, [&] {
    columnar::Owned<ArrowArrayStream> taken(&given(input));
    const spillway_options chosen = options != nullptr ? *options : spillway_options();
    detail::sort_stream(&taken, arrow_options(span_of(keys, key_count), flags, chosen.sorter),
                        output, std::make_shared<HostHooks>(chosen.hooks));
  });
}
