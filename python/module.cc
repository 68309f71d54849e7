#include <spillway/c.h>

#include "libsort/base/errors.h"
#include "python/native.h"

namespace spillway::python {
namespace {

// A path in it may be any bytes.
nb::object decoded(std::string_view text, const char* errors) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), errors));
}

void raise_in_python(const std::exception_ptr& failure, void* /*payload*/) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    const nb::object raised =
        nb::module_::import_("spillway._errors")
            .attr("from_native")(static_cast<int>(error.code()),
                                 decoded(error.message(kSettingNames), "backslashreplace"),
                                 error.error_number(), decoded(error.path(), "surrogateescape"));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

}  // namespace

SignalCheck::SignalCheck()
    : main_thread_(nb::cast<unsigned long>(
          nb::module_::import_("threading").attr("main_thread")().attr("ident"))) {}

void SignalCheck::operator()() {
  if (PyThread_get_thread_ident() != main_thread_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_ < kSignalInterval / 2) return;
  last_ = now;
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

std::vector<ArrowKey> to_keys(const std::vector<KeyTuple>& tuples) {
  std::vector<ArrowKey> keys;
  keys.reserve(tuples.size());
  for (const auto& [column, descending, nulls_first] : tuples)
    keys.push_back({column, {descending, nulls_first}});
  return keys;
}

nb::dict to_dict(const Stats& stats) {
  nb::dict figures;
  for (const auto& [name, count] : stats.counters) figures[name.c_str()] = count;
  figures["spills"] = stats.spills.size();
  figures["merges"] = stats.merges.size();
  figures["peak_temp_bytes"] = stats.peak_temp_bytes;
  return figures;
}

}  // namespace spillway::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it so.
NB_MODULE(_native, module) {
  using namespace spillway;
  using namespace spillway::python;
  nb::set_leak_warnings(false);  // A consumer may keep a stream until the process ends.
  nb::register_exception_translator(raise_in_python);
  module.attr("version") = spillway_version();
  nb::class_<Settings>(module, "Settings")
      .def(nb::init<>())
      .def_rw("memory_bytes", &Settings::memory_bytes)
      .def_rw("threads", &Settings::threads)
      .def("add_temp_directory",
           [](Settings& settings, const nb::bytes& path) {
             settings.temp_directories.emplace_back(path.c_str(), path.size());
           })
      .def("set", [](Settings& settings, const std::string& name, const std::string& value) {
        settings.set(name, value);
      });
  define_batches(module);
  define_files(module);
  define_pairs(module);
}
