// spillway.Sorter. Releasing the GIL for each record would cost more than sorting it, so records
// cross in batches.

#include <spillway/sorter.h>

#include "libsort/base/at_exit.h"
#include "libsort/base/errors.h"
#include "python/native.h"

namespace spillway::python {
namespace {

// The bytes of any object that has the buffer protocol.
class BytesOf {
 public:
  explicit BytesOf(nb::handle object) {
    if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_SIMPLE) != 0) throw nb::python_error();
  }
  BytesOf(const BytesOf&) = delete;
  BytesOf& operator=(const BytesOf&) = delete;
  ~BytesOf() { PyBuffer_Release(&view_); }

  [[nodiscard]] std::string_view bytes() const {
    return {static_cast<const char*>(view_.buf), static_cast<std::size_t>(view_.len)};
  }

 private:
  Py_buffer view_{};
};

class PairSorter {
 public:
  PairSorter(const Settings& settings, std::optional<std::uint64_t> limit)
      : sorter_(SorterOptions{.settings = settings, .limit = limit, .rewindable = true}) {
    bytes_.reserve(kBatchBytes);
  }

  void add(nb::handle key_object, nb::handle value_object) {
    check_usable();
    require(!is_finished_, "add() was called after reading began");
    const BytesOf key(key_object);
    const BytesOf value(value_object);
    const std::size_t size = key.bytes().size() + value.bytes().size();
    if (bytes_.size() + size > kBatchBytes || added_.size() == kBatchRecords)
      without_gil([&] { flush(); });
    if (size > kBatchBytes) return without_gil([&] { sorter_->add(key.bytes(), value.bytes()); });
    const std::string_view pair = std::string_view(bytes_.append(key.bytes()).append(value.bytes()))
                                      .substr(bytes_.size() - size);
    added_.push_back({pair.substr(0, key.bytes().size()), pair.substr(key.bytes().size())});
  }

  // Returns the number that next_batch() then takes.
  std::uint64_t begin_reading() {
    without_gil([&] {
      if (std::exchange(is_finished_, true)) return sorter_->rewind();
      flush();
      interruptibly(
          check_signals_, [&] { sorter_->finish(); }, [&] { sorter_->cancel(); });
    });
    return ++readings_;
  }

  nb::list next_batch(std::uint64_t reading) {
    require(reading == readings_,
            "another loop has begun to read this sorter; read it in one at a time");
    std::span<const Record> records;
    without_gil([&] { records = sorter_->next_batch(); });
    is_busy_ = true;  // Making objects may run any code, which must not end the views.
    const AtExit done([&] { is_busy_ = false; });
    nb::list pairs;
    for (const auto& [key, value, partition] : records) {
      pairs.append(
          nb::make_tuple(nb::bytes(key.data(), key.size()), nb::bytes(value.data(), value.size())));
    }
    return pairs;
  }

  nb::dict stats() const {
    check_usable();
    return to_dict(sorter_->stats());
  }

  void close() {
    if (sorter_) without_gil([&] { sorter_.reset(); });
  }

 private:
  static constexpr std::size_t kBatchBytes = 256 << 10;
  static constexpr std::size_t kBatchRecords = 8192;

  void check_usable() const {
    require(!is_busy_, "the sorter is in use by another thread");
    require(sorter_.has_value(), "the sorter has been closed");
  }

  template <typename Work>
  void without_gil(Work work) {
    check_usable();
    is_busy_ = true;
    const AtExit done([&] { is_busy_ = false; });
    const nb::gil_scoped_release released;
    work();
  }

  void flush() {
    sorter_->add(added_);
    added_.clear();
    bytes_.clear();
  }

  std::optional<Sorter> sorter_;
  SignalCheck check_signals_;
  std::string bytes_;  // Never moves, since the records point into it.
  std::vector<Record> added_;
  bool is_finished_ = false;
  bool is_busy_ = false;  // Guarded by the GIL.
  std::uint64_t readings_ = 0;
};

}  // namespace

void define_pairs(nb::module_& module) {
  nb::class_<PairSorter>(module, "PairSorter")
      .def(nb::init<const Settings&, std::optional<std::uint64_t>>(), nb::arg(), nb::arg().none())
      .def("add", &PairSorter::add)
      .def("begin_reading", &PairSorter::begin_reading)
      .def("next_batch", &PairSorter::next_batch)
      .def("stats", &PairSorter::stats)
      .def("close", &PairSorter::close);
}

}  // namespace spillway::python
