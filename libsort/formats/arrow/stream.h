// Both ends of Arrow's C stream interface.
#pragma once

#include <spillway/arrow.h>

#include "libsort/formats/arrow/owned.h"

namespace spillway::columnar {

// A failure of the producer's is Error (bad_input), with its message.
class InputStream {
 public:
  // Takes it over.
  explicit InputStream(ArrowArrayStream* stream);

  [[nodiscard]] const ArrowSchema& schema() const { return schema_; }

  // Each batch is released before the next is asked for.
  template <typename Visit>
  void for_each_batch(Visit visit) {
    for (;;) {
      Owned<ArrowArray> batch;
      check(stream_.get_next(&stream_, &batch));
      if (batch.release == nullptr) return;
      visit(batch);
    }
  }

 private:
  void check(int status);

  Owned<ArrowArrayStream> stream_;
  Owned<ArrowSchema> schema_;
};

// What an exported stream calls. Either may throw, and the stream then reports that.
struct StreamCalls {
  std::function<void(ArrowSchema*)> get_schema;
  std::function<bool(ArrowArray*)> next;
};

void export_stream(StreamCalls calls, ArrowArrayStream* stream);

}  // namespace spillway::columnar
