// spillway.sort_file().

#include <spillway/sort_files.h>

#include "libsort/base/errors.h"
#include "libsort/parquet/sort_parquet.h"
#include "libsort/query/option_table.h"
#include "libsort/query/parquet_part.h"
#include "python/native.h"

namespace spillway::python {
namespace {

std::string path_of(const nb::bytes& path) { return {path.c_str(), path.size()}; }

// For Parquet, `parquet` is the function that the module _parquet has, and `keys` are for that.
// Returns None if that is needed and has not been given.
nb::object sort_paths(FileSortOptions options, const std::vector<nb::bytes>& inputs,
                      const nb::bytes& output, const std::optional<nb::bytes>& resume,
                      const std::optional<nb::capsule>& parquet,
                      const std::vector<KeyTuple>& keys) try {
  const auto sort_parquet = reinterpret_cast<decltype(&parquet_files::sort_by_keys)>(
      parquet ? parquet->data("spillway_sort_parquet") : nullptr);
  for (const nb::bytes& input : inputs) options.inputs.push_back(path_of(input));
  options.output = path_of(output);
  if (resume) options.resume = path_of(*resume);
  options.parsers = text_parsers();
  options.setting_names = kSettingNames;
  std::atomic<bool> is_cancelled = false;
  options.on_progress = [&](const Progress& /*progress*/) {
    if (is_cancelled) throw Error(ErrorCode::cancelled, "the sort was cancelled");
  };
  std::mutex mutex;
  std::vector<std::string> warnings;
  options.on_warning = [&](const std::string& text) {
    const std::lock_guard lock(mutex);
    warnings.push_back(text);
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
} catch (const MissingPart&) {
  return nb::none();
}

}  // namespace

void define_files(nb::module_& module) {
  using Options = FileSortOptions;
  nb::class_<Options> options(module, "FileSortOptions");
  options.def(nb::init<>())
      .def_rw("locale", &Options::locale)
      .def_rw("settings", &Options::settings);
  nb::list lists;
  for (const FileOption& row : file_options()) {
    if (row.has(FileOption::is_alias)) continue;
    const std::string name = row.name_of_member();
    std::visit([&](auto member) { options.def_rw(name.c_str(), member); }, row.member);
    if (std::holds_alternative<FileOption::Of<std::vector<std::string>>>(row.member))
      lists.append(name);
  }
  module.attr("list_options") = lists;
  module.def("sort_paths", sort_paths, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg().none(), nb::arg());
}

}  // namespace spillway::python
