// spillway.sort_file().

#include <spillway/sort_files.h>

#include "libsort/base/errors.h"
#include "libsort/parquet/sort_parquet.h"
#include "libsort/query/inputs/input_survey.h"
#include "python/native.h"

namespace spillway::python {
namespace {

std::string path_of(const nb::bytes& path) { return {path.c_str(), path.size()}; }

bool is_parquet(const nb::bytes& path) { return is_parquet_file(path_of(path)); }

// For Parquet, `parquet` is the function that the module _parquet has, and `keys` are for that.
nb::tuple sort_paths(FileSortOptions options, const std::vector<nb::bytes>& inputs,
                     const nb::bytes& output, const std::optional<nb::bytes>& resume,
                     const std::optional<nb::capsule>& parquet, const std::vector<KeyTuple>& keys) {
  const auto sort_parquet = reinterpret_cast<decltype(&parquet_files::sort_by_keys)>(
      parquet ? parquet->data("spillway_sort_parquet") : nullptr);
  for (const nb::bytes& input : inputs) options.inputs.push_back(path_of(input));
  options.output = path_of(output);
  if (resume) options.resume = path_of(*resume);
  options.parsers = text_parsers();
  std::atomic<bool> is_cancelled = false;
  options.on_progress = [&](const Progress& /*progress*/) {
    if (is_cancelled) throw Error(ErrorCode::cancelled, "the sort was cancelled");
  };
  std::mutex mutex;
  std::vector<std::string> warnings;
  options.on_warning = [&](const std::string& text) {
    const std::lock_guard lock(mutex);
    warnings.push_back(rename_settings(text, "memory", "temp_directories"));
  };
  SignalCheck check_signals;
  const Stats stats = [&] {
    const nb::gil_scoped_release released;
    return interruptibly(
        check_signals,
        [&] {
          return sort_parquet != nullptr ? sort_parquet(options, to_keys(keys))
                                         : sort_files(options);
        },
        [&] { is_cancelled = true; });
  }();
  nb::list texts;
  for (const std::string& text : warnings) texts.append(nb::bytes(text.data(), text.size()));
  return nb::make_tuple(to_dict(stats), texts);
}

}  // namespace

void define_files(nb::module_& module) {
  using Options = FileSortOptions;
  nb::class_<Options>(module, "FileSortOptions")
      .def(nb::init<>())
      .def_rw("ordering", &Options::ordering)
      .def_rw("keys", &Options::keys)
      .def_rw("field_separator", &Options::field_separator)
      .def_rw("stable", &Options::stable)
      .def_rw("unique", &Options::unique)
      .def_rw("locale", &Options::locale)
      .def_rw("zero_terminated", &Options::zero_terminated)
      .def_rw("record_size", &Options::record_size)
      .def_rw("key_size", &Options::key_size)
      .def_rw("csv", &Options::csv)
      .def_rw("jsonl", &Options::jsonl)
      .def_rw("record_start", &Options::record_start)
      .def_rw("preset", &Options::preset)
      .def_rw("comments", &Options::comments)
      .def_rw("header", &Options::header)
      .def_rw("by", &Options::by)
      .def_rw("per", &Options::per)
      .def_rw("decimal_mark", &Options::decimal_mark)
      .def_rw("date_format", &Options::date_format)
      .def_rw("limit", &Options::limit)
      .def_rw("count", &Options::count)
      .def_rw("sums", &Options::sums)
      .def_rw("by_count", &Options::by_count)
      .def_rw("keep_order", &Options::keep_order)
      .def_rw("shuffle", &Options::shuffle)
      .def_rw("seed", &Options::seed)
      .def_rw("join", &Options::join)
      .def_rw("merge", &Options::merge)
      .def_rw("input_codec", &Options::input_codec)
      .def_rw("output_codec", &Options::output_codec)
      .def_rw("shards", &Options::shards)
      .def_rw("shard_size", &Options::shard_size)
      .def_rw("ragged", &Options::ragged)
      .def_rw("overwrite", &Options::overwrite)
      .def_rw("fsync", &Options::fsync)
      .def_rw("settings", &Options::settings);
  module.def("is_parquet", is_parquet);
  module.def("sort_paths", sort_paths, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg().none(), nb::arg());
}

}  // namespace spillway::python
