#include "libsort/mapreduce/job/node/scratch.h"

#include <unistd.h>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/io/directories.h"
#include "libsort/io/file_sink.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/job/node/unpack.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/partitioners.h"

namespace spillway::mapreduce {

namespace fs = std::filesystem;

namespace {

constexpr std::array kHomeDirectories = {"cache", "plugin", "shared"};

void copy_or_throw(const std::string& source, const fs::path& place) {
  std::error_code error;
  fs::copy(source, place, fs::copy_options::recursive, error);
  if (error) throw path_failure("cannot give the tasks", source, error.value());
}

void copy_to_cache(const std::string& source, const fs::path& place, std::uint64_t& left_bytes) {
  if (std::error_code error; fs::is_regular_file(source, error)) {
    take_cache_bytes(source, fs::file_size(source), left_bytes);
  }
  copy_or_throw(source, place);
}

}  // namespace

NodeScratch::NodeScratch(const JobConf& conf) : disks_(conf) {
  on_a_disk_with_room([&](const fs::path& root) {
    for (const char* const name : kHomeDirectories) {
      if (!home_.empty()) remove_tree(home_ / name);
    }
    home_ = root;
    set_up_home(conf);
  });
}

void NodeScratch::on_a_disk_with_room(const std::function<void(const fs::path&)>& fill) {
  for (;;) {
    const fs::path& root = disks_.root(disks_.roomiest());
    try {
      return fill(root);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::no_space || !disks_.note_full(root)) throw;
    }
  }
}

void NodeScratch::set_up_home(const JobConf& conf) {
  for (const char* const name : kHomeDirectories) make_directories(home_ / name);
  settings_.clear();
  for (std::size_t disk = 0; disk < disks_.size(); ++disk) {
    add_path(settings_["mapreduce.cluster.local.dir"], disks_.root(disk).string());
    if (const std::string& model = disks_.emulated_model(disk); !model.empty())
      settings_["spillway.emulate.disk"].append(disk > 0 ? ";" : "").append(model);
  }
  settings_["mapreduce.job.local.dir"] = shared();
  settings_[std::string(kSplitPointsKey)] = local_path(get_trimmed(conf, kSplitPointsKey));
  fill_cache(conf);
}

void NodeScratch::fill_cache(const JobConf& conf) {
  for (const auto& [key, property] : conf.properties()) {
    if (std::string_view name = key; consume(name, kCopyPrefix)) {
      copies_.emplace(name, property.value.value_or(""));
    }
  }
  std::uint64_t left_bytes = conf.get_int("mapreduce.tasktracker.cache.local.size");
  for (const CacheEntry& entry : cache_entries(conf)) {
    // Side by side, so that a script that follows its link finds the modules that came with it.
    const fs::path place = home_ / "cache" / entry.link;
    entry.is_archive ? unpack_archive(entry.path, place, left_bytes)
                     : copy_to_cache(entry.path, place, left_bytes);
    links_[entry.link] = place;
    add_path(settings_[entry.is_archive ? "mapreduce.job.cache.local.archives"
                                        : "mapreduce.job.cache.local.files"],
             place.string());
    if (entry.link == get_trimmed(conf, kSplitPointsKey))
      settings_[std::string(kSplitPointsKey)] = place;
  }
  if (conf.is_set("mapreduce.job.jar")) {
    const fs::path source = local_path(get_trimmed(conf, "mapreduce.job.jar"));
    const fs::path place = home_ / "plugin" / source.filename();
    copy_to_cache(source, place, left_bytes);
    settings_["mapreduce.job.jar"] = place;
  }
  for (const char* const name : {"cache", "plugin"}) make_read_only(home_ / name);
}

void NodeScratch::store_split_points(std::string_view bytes) {
  on_a_disk_with_room([&](const fs::path& root) {
    FileSink file(plain_queue(), settings_[std::string(kSplitPointsKey)] = root / "_partition.lst");
    file.write(bytes);
    file.commit();
  });
}

// A site's final mapred.local.dir is obeyed by making the directories in it.
void NodeScratch::localize(JobConf& conf) const { replace_settings(conf, settings_); }

void NodeScratch::prepare_working_directory(const fs::path& directory) const {
  make_directories(directory);
  for (const fs::path& left : std::vector<fs::path>(fs::directory_iterator(directory), {}))
    remove_tree(left);
  for (const auto& [name, target] : links_) {
    if (symlink(target.c_str(), (directory / name).c_str()) != 0) {
      throw path_failure("cannot give the tasks", name, errno);
    }
  }
  for (const auto& [name, source] : copies_) {
    if (links_.contains(*name.begin())) continue;
    make_directories((directory / name).parent_path());
    copy_or_throw(source, directory / name);
    fs::permissions(directory / name, fs::perms::owner_all, fs::perm_options::add);
  }
}

}  // namespace spillway::mapreduce
