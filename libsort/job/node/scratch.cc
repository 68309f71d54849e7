#include "libsort/job/node/scratch.h"

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/io/directories.h"
#include "libsort/io/file_sink.h"
#include "libsort/job/job_keys.h"
#include "libsort/job/node/unpack.h"
#include "libsort/task/parameters.h"
#include "libsort/task/partitioners.h"
#include "libsort/task/task_resources.h"

namespace spillway::mapreduce {

namespace fs = std::filesystem;

NodeScratch::Roots::~Roots() {
  for (const fs::path& root : paths) remove_tree(root);
}

NodeScratch::NodeScratch(const JobConf& conf) {
  std::vector<std::string> directories = engine_settings(conf).temp_directories;
  if (directories.empty()) directories = {default_temp_directory()};
  for (const std::string& directory : directories) {
    make_directories(directory);
    std::string root =
        local_path(directory) + "/spillway-" + conf.get(kJobIdKey).value_or("") + "-XXXXXX";
    if (mkdtemp(root.data()) == nullptr) {
      throw system_failure("cannot make a directory in " + in_quotes(directory), errno);
    }
    roots_.paths.emplace_back(root);
    add_path(settings_["mapreduce.cluster.local.dir"], root);
  }
  for (const char* const name : {"cache", "maps", "shared"}) make_directories(path(name));
  settings_["mapreduce.job.local.dir"] = path("shared");
  settings_[std::string(kSplitPointsKey)] = local_path(get_trimmed(conf, kSplitPointsKey));
  fill_cache(conf);
}

void NodeScratch::fill_cache(const JobConf& conf) {
  for (const auto& [key, property] : conf.properties()) {
    if (std::string_view name = key; consume(name, kLinkPrefix))
      links_.emplace(name, property.value.value_or(""));
  }
  std::uint64_t left_bytes = conf.get_int("mapreduce.tasktracker.cache.local.size");
  for (const CacheEntry& entry : cache_entries(conf)) {
    const fs::path place =
        entry.is_archive ? new_cache_place(entry.path) : copy_to_cache(entry.path, left_bytes);
    if (entry.is_archive) unpack_archive(entry.path, place, left_bytes);
    links_[entry.link] = place;
    add_path(settings_[entry.is_archive ? "mapreduce.job.cache.local.archives"
                                        : "mapreduce.job.cache.local.files"],
             place.string());
    if (entry.link == get_trimmed(conf, kSplitPointsKey))
      settings_[std::string(kSplitPointsKey)] = place;
  }
  if (conf.is_set("mapreduce.job.jar")) {
    settings_["mapreduce.job.jar"] =
        copy_to_cache(local_path(get_trimmed(conf, "mapreduce.job.jar")), left_bytes);
  }
  make_read_only(path("cache"));
}

fs::path NodeScratch::new_cache_place(const std::string& source) {
  const fs::path directory = path("cache") / std::to_string(cached_++);
  make_directories(directory);
  return directory / fs::path(source).filename();
}

fs::path NodeScratch::copy_to_cache(const std::string& source, std::uint64_t& left_bytes) {
  fs::path place = new_cache_place(source);
  std::error_code error;
  if (fs::is_regular_file(source, error))
    take_cache_bytes(source, fs::file_size(source), left_bytes);
  fs::copy(source, place, fs::copy_options::recursive, error);
  if (error)
    throw system_failure("cannot copy " + in_quotes(source) + " to the cache", error.value());
  return place;
}

void NodeScratch::store_split_points(std::string_view bytes) {
  FileSink file(plain_queue(), settings_[std::string(kSplitPointsKey)] = path("_partition.lst"));
  file.write(bytes);
  file.commit();
}

// A site's final mapred.local.dir is obeyed by making the directories in it.
void NodeScratch::localize(JobConf& conf) const { replace_settings(conf, settings_); }

void NodeScratch::prepare_working_directory(const fs::path& directory) const {
  make_directories(directory);
  for (const fs::path& left : std::vector<fs::path>(fs::directory_iterator(directory), {}))
    remove_tree(left);
  for (const auto& [name, target] : links_) fs::create_symlink(target, directory / name);
}

}  // namespace spillway::mapreduce
