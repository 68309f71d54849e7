// spillway.sort(): Arrow streams and arrays in capsules.

#include <nanobind/stl/shared_ptr.h>

#include "libsort/base/errors.h"
#include "libsort/formats/arrow/spelt_key.h"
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

// The capsule of a stream, or those of a schema and an array; and whether its dictionaries are
// enums.
using ArrayCapsules = std::tuple<nb::capsule, nb::capsule>;
using Part = std::tuple<std::variant<nb::capsule, ArrayCapsules>, bool>;

// Feeds the parts of the input to a sorter, which the first part's schema makes. Call it with the
// GIL, which it releases while it works.
class PartSorter {
 public:
  explicit PartSorter(ArrowSortOptions options) : options_(std::move(options)) {}

  void add(const nb::capsule& capsule, bool has_enums) {
    auto* const stream = static_cast<ArrowArrayStream*>(capsule.data("arrow_array_stream"));
    const nb::gil_scoped_release released;
    columnar::InputStream batches(stream);
    ArrowSorter& sorter = begin_part(batches.schema(), has_enums);
    batches.for_each_batch([&](const ArrowArray& batch) { add_batch(sorter, batch); });
  }

  void add(const ArrayCapsules& capsules, bool has_enums) {
    const auto* const schema =
        static_cast<ArrowSchema*>(std::get<0>(capsules).data("arrow_schema"));
    auto* const array = static_cast<ArrowArray*>(std::get<1>(capsules).data("arrow_array"));
    const nb::gil_scoped_release released;
    const Owned<ArrowArray> batch(array);
    add_batch(begin_part(*schema, has_enums), batch);
  }

  ArrowSorter finish() && {
    if (!sorter_) {
      throw Error(ErrorCode::invalid_argument,
                  "the iterable has no batch, so its columns are unknown; let it yield an empty "
                  "batch, or pass a reader of batches, which has a schema");
    }
    ArrowSorter& sorter = *sorter_;
    const nb::gil_scoped_release released;
    interruptibly(
        check_signals_, [&] { sorter.finish(); }, [&] { sorter.cancel(); });
    return std::move(sorter);
  }

 private:
  ArrowSorter& begin_part(const ArrowSchema& schema, bool has_enums) {
    if (has_enums) mark_dictionaries_ordered(schema);
    columnar::Field type = columnar::import_field(schema);
    ++parts_;
    if (!sorter_) {
      first_type_ = std::move(type);
      for (ArrowKey& key : options_.keys) key = columnar::resolve_spelt_key(key, first_type_);
      return sorter_.emplace(schema, options_);
    }
    if (const auto mismatch = columnar::find_mismatch(first_type_, type)) {
      throw Error(ErrorCode::bad_input, "item " + std::to_string(parts_) +
                                            " of the iterable has another schema than the first: " +
                                            *mismatch + "; cast all to one schema");
    }
    return *sorter_;
  }

  void add_batch(ArrowSorter& sorter, const ArrowArray& batch) {
    // A producer may be tied to its thread, so only the long calls move to another.
    constexpr std::int64_t kLongBatchRows = 1 << 18;
    const auto add = [&] { sorter.add(batch); };
    batch.length < kLongBatchRows ? add()
                                  : interruptibly(
                                        check_signals_, add, [&] { sorter.cancel(); });
    check_signals_();
  }

  ArrowSortOptions options_;
  SignalCheck check_signals_;
  std::uint64_t parts_ = 0;
  columnar::Field first_type_;
  std::optional<ArrowSorter> sorter_;
};

std::shared_ptr<SortedBatches> sort_batches(const nb::iterable& parts,
                                            const std::vector<KeyTuple>& keys,
                                            std::size_t group_keys, bool distinct,
                                            std::optional<std::uint64_t> limit,
                                            std::size_t batch_rows, const Settings& settings) {
  PartSorter sorter({.keys = to_keys(keys),
                     .distinct = distinct,
                     .batch_rows = batch_rows,
                     .settings = settings,
                     .limit = limit,
                     .rewindable = true,
                     .group_keys = group_keys});
  for (const nb::handle item : parts) {
    const auto part = nb::cast<Part>(item);
    std::visit([&](const auto& capsules) { sorter.add(capsules, std::get<bool>(part)); },
               std::get<0>(part));
  }
  return std::make_shared<SortedBatches>(std::move(sorter).finish());
}

}  // namespace

void define_batches(nb::module_& module) {
  nb::class_<SortedBatches>(module, "SortedBatches")
      .def("schema", &SortedBatches::schema)
      .def("stream", &SortedBatches::stream)
      .def("stats", &SortedBatches::stats)
      .def("close", &SortedBatches::close);
  module.def("sort_batches", sort_batches, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace spillway::python
