#include "libsort/sort/sort_files.h"

#include "libsort/sort/file_sort.h"

namespace spillway {
namespace {

bool is_among(const struct stat& status, const std::vector<InputFile>& files) {
  return S_ISREG(status.st_mode) &&
         std::any_of(files.begin(), files.end(), [&](const InputFile& file) {
           return file.device == status.st_dev && file.inode == status.st_ino;
         });
}

}  // namespace

Stats sort_files(const SortRequest& request) {
  const std::vector<InputFile> files = survey(request.inputs, request.records);
  OutputOptions options = request.output;
  struct stat target {};
  if (options.path && stat(options.path->c_str(), &target) == 0)
    options.sync |= is_among(target, files);
  const std::vector<std::string>& directories = request.settings.temp_directories;
  if (!directories.empty()) options.temp_directory = directories[0];
  OutputFile output(std::move(options));
  FileSort sort(request, files, plan_sort(request, files));
  // A draft never is an input, but a descriptor that the shell opened may be.
  sort.take_input(is_among(output.file().status(), files));
  return sort.write(output);
}

void sort_files(const SortRequest& request, const std::function<void(std::string_view)>& consume) {
  const std::vector<InputFile> files = survey(request.inputs, request.records);
  FileSort sort(request, files, plan_sort(request, files));
  sort.take_input(false);
  for (std::string_view record; sort.engine().next(record);) consume(record);
}

}  // namespace spillway
