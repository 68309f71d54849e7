#include "libsort/query/sinks/data_set_files.h"

#include <filesystem>

#include "libsort/base/errors.h"
#include "libsort/io/paths.h"
#include "libsort/query/inputs/input_list.h"
#include "libsort/query/sinks/shard_names.h"

namespace spillway {
namespace {

namespace fs = std::filesystem;

// Summaries and checksums of the old files would be wrong for the new ones.
bool describes_old_files(const fs::path& path) {
  return path.filename() == "_metadata" || path.filename() == "_common_metadata" ||
         path.extension() == ".crc";
}

void sync_tree(const std::string& directory) {
  for (const std::string& name : list_directory(directory)) {
    if (!fs::is_symlink(directory + name) && is_directory(directory + name))
      sync_tree(directory + name + '/');
  }
  sync_directory(directory);
}

}  // namespace

DataSetFiles::DataSetFiles(std::string path, Sharding sharding, OptionsOf options_of)
    : path_(std::move(path)),
      sharding_(std::move(sharding)),
      options_of_(std::move(options_of)),
      draft_(path_),
      sync_(options_of_(path_).sync) {
  std::ignore = check_old_files();  // Fails before the work is done.
}

DataSetListing DataSetFiles::check_old_files() {
  if (!is_directory(draft_.target())) return {};
  DataSetListing listing = list_data_set(draft_.target());
  refuse_logged_table(path_, listing.hidden);
  for (const std::string& path : listing.files) {
    if (const std::optional<FileStamp> stamp = options_of_(path).replaced_input) {
      verify_replaced_input(path, *stamp);
      sync_ = true;
    } else if (!sharding_.overwrite) {
      throw Error(ErrorCode::invalid_argument, "the result would replace all of " +
                                                   in_quotes(path_) + ", but " +
                                                   in_quotes(path.substr(draft_.target().size())) +
                                                   " in it is no input; give --overwrite to remove "
                                                   "such files, or choose another directory");
    }
  }
  return listing;
}

OutputFile& DataSetFiles::next(const std::string& partition) {
  if (partition != std::exchange(partition_, partition)) number_ = 0;
  const std::string directory = draft_.path() + partition;
  make_directories(directory);
  const ShardNames names("part-%05d" + *sharding_.data_set_suffix);
  // Two partitions may have one directory, as where a file system ignores case.
  while (stamp_of(directory + names.name(number_))) ++number_;
  return file_.emplace(OutputOptions{.path = directory + names.name(number_++), .sync = sync_});
}

void DataSetFiles::end(std::uint64_t size_bytes) {
  file_->commit(size_bytes);
  file_.reset();
}

// It is no part of the data set, and so not ours to remove.
void DataSetFiles::keep_hidden(const std::string& path) const {
  const std::string twin = draft_.path() + path.substr(draft_.target().size());
  make_directories(directory_of(twin));
  std::error_code failure;
  using enum fs::copy_options;
  fs::copy(path, twin, recursive | copy_symlinks | create_hard_links, failure);
  if (failure) fs::copy(path, twin, recursive | copy_symlinks | skip_existing, failure);
  if (failure) throw path_failure("cannot keep", path, failure.value());
}

void DataSetFiles::commit() {
  for (const std::string& path : check_old_files().hidden) {
    if (!describes_old_files(path)) keep_hidden(path);
  }
  if (sync_) sync_tree(draft_.path());
  draft_.commit(sync_);
}

}  // namespace spillway
