// spillway.sort(): Arrow streams in capsules.

#include <nanobind/stl/shared_ptr.h>

#include "libsort/base/errors.h"
#include "libsort/formats/arrow/stream.h"
#include "python/native.h"

namespace spillway::python {
namespace {

using columnar::Owned;

template <typename Struct, typename Fill>
nb::capsule make_capsule(const char* name, Fill fill) {
  auto owned = std::make_unique<Owned<Struct>>();
  fill(owned.get());
  return {owned.release(), name,
          [](void* pointer) noexcept { delete static_cast<Owned<Struct>*>(pointer); }};
}

// Consumers ask for several streams, and read only some, so the rows go to the one that began last.
class SortedBatches : public std::enable_shared_from_this<SortedBatches> {
 public:
  explicit SortedBatches(ArrowSorter sorter) : sorter_(std::move(sorter)) {}

  nb::capsule schema() {
    return make_capsule<ArrowSchema>("arrow_schema",
                                     [&](ArrowSchema* schema) { get_schema(schema); });
  }

  nb::capsule stream() {
    const auto self = shared_from_this();
    return make_capsule<ArrowArrayStream>("arrow_array_stream", [&](ArrowArrayStream* stream) {
      columnar::export_stream({[self](ArrowSchema* schema) { self->get_schema(schema); },
                               [self, reading = Reading()](ArrowArray* batch) mutable {
                                 return self->next(reading, batch);
                               }},
                              stream);
    });
  }

  nb::dict stats() {
    const std::lock_guard lock(mutex_);
    return to_dict(sorter().stats());
  }

  void close() {
    const nb::gil_scoped_release released;
    const std::lock_guard lock(mutex_);
    sorter_.reset();
  }

 private:
  struct Reading {
    SignalCheck check_signals;
    std::uint64_t number = 0;  // From 1, once it has begun.
    bool has_ended = false;
  };

  ArrowSorter& sorter() {
    require(sorter_.has_value(), "the sorted result has been closed");
    return *sorter_;
  }

  void get_schema(ArrowSchema* schema) {
    const std::lock_guard lock(mutex_);
    sorter().get_schema(schema);
  }

  bool next(Reading& reading, ArrowArray* batch) {
    if (reading.has_ended) return false;
    try {
      reading.check_signals();
    } catch (const nb::python_error& error) {
      // The consumer can only be told of a failure. Python raises this again when that returns.
      const nb::gil_scoped_acquire gil;
      if (error.matches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
      throw Error(ErrorCode::cancelled, "reading was interrupted by a signal");
    }
    const std::lock_guard lock(mutex_);
    if (reading.number == 0) {
      if (readings_ > 0) sorter().rewind();
      reading.number = ++readings_;
    }
    require(reading.number == readings_,
            "another stream has begun to read this sorted result; read one at a time");
    reading.has_ended = !sorter().next(batch);
    return !reading.has_ended;
  }

  std::mutex mutex_;  // Whoever holds it never waits for the GIL.
  std::optional<ArrowSorter> sorter_;
  std::uint64_t readings_ = 0;
};

void mark_dictionaries_ordered(const ArrowSchema& schema) {
  for (ArrowSchema* const field : std::span(schema.children, schema.n_children)) {
    if (field->dictionary != nullptr) field->flags |= ARROW_FLAG_DICTIONARY_ORDERED;
    mark_dictionaries_ordered(*field);
  }
}

std::shared_ptr<SortedBatches> sort_batches(const nb::capsule& input,
                                            const std::vector<KeyTuple>& keys, bool distinct,
                                            std::optional<std::uint64_t> limit,
                                            std::size_t batch_rows, const Settings& settings,
                                            bool has_enums) {
  ArrowSortOptions options{.keys = to_keys(keys),
                           .distinct = distinct,
                           .batch_rows = batch_rows,
                           .settings = settings,
                           .limit = limit,
                           .rewindable = true};
  auto* const stream = static_cast<ArrowArrayStream*>(input.data("arrow_array_stream"));
  SignalCheck check_signals;
  const nb::gil_scoped_release released;
  // A producer may be tied to its thread, so only the long calls move to another.
  constexpr std::int64_t kLongBatchRows = 1 << 18;
  columnar::InputStream batches(stream);
  if (has_enums) mark_dictionaries_ordered(batches.schema());
  ArrowSorter sorter(batches.schema(), options);
  const auto cancel = [&] { sorter.cancel(); };
  batches.for_each_batch([&](const ArrowArray& batch) {
    const auto add = [&] { sorter.add(batch); };
    batch.length < kLongBatchRows ? add() : interruptibly(check_signals, add, cancel);
    check_signals();
  });
  interruptibly(
      check_signals, [&] { sorter.finish(); }, cancel);
  return std::make_shared<SortedBatches>(std::move(sorter));
}

}  // namespace

void define_batches(nb::module_& module) {
  nb::class_<SortedBatches>(module, "SortedBatches")
      .def("schema", &SortedBatches::schema)
      .def("stream", &SortedBatches::stream)
      .def("stats", &SortedBatches::stats)
      .def("close", &SortedBatches::close);
  module.def("sort_batches", sort_batches, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg(), nb::arg(), nb::arg());
}

}  // namespace spillway::python
