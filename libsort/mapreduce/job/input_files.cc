#include "libsort/mapreduce/job/input_files.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/task/conf/parameters.h"

namespace spillway::mapreduce {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kInputKey = "mapreduce.input.fileinputformat.inputdir";
constexpr int kMostDepth = 64;

// As Hadoop does, so that a job's output directory is the next one's input.
bool is_hidden(const fs::path& path) {
  const std::string name = path.filename();
  return name.starts_with('_') || name.starts_with('.');
}

std::set<std::string> matches_of(const std::string& pattern) {
  glob_t found{};
  // A directory that cannot be listed may hold inputs. A name that is no directory holds none.
  const auto stops_at = [](const char* /*path*/, int error_number) {
    return error_number == ENOENT || error_number == ENOTDIR ? 0 : 1;
  };
  const int status = glob(std::string(without_file_scheme(pattern)).c_str(),
                          GLOB_BRACE | GLOB_NOSORT, stops_at, &found);
  const int error_number = status == GLOB_NOSPACE ? ENOMEM : errno;
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  if (status != 0 && status != GLOB_NOMATCH)
    throw path_failure("cannot list every directory of the input", pattern, error_number);
  std::set<std::string> paths;
  for (const char* const path : std::span(found.gl_pathv, found.gl_pathc)) {
    if (!is_hidden(local_path(path))) paths.insert(local_path(path));
  }
  if (!paths.empty()) return paths;
  throw Error(ErrorCode::invalid_argument, "the input " + in_quotes(pattern) + " matches no file");
}

class Lister {
 public:
  explicit Lister(const JobConf& conf)
      : descends_(conf.get_bool("mapreduce.input.fileinputformat.input.dir.recursive")),
        skips_directories_(conf.get_bool(
            "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs")) {}

  void add_all(const std::set<std::string>& paths, int depth) {
    for (const std::string& path : paths) {
      const bool is_index =
          path.ends_with(".lzo.index") && paths.contains(fs::path(path).replace_extension());
      if (!is_index) add(path, depth);
    }
  }

  InputFiles found;

 private:
  void add(const std::string& path, int depth) {
    InputVersion version(path);  // First, so that the size below cannot be an older one.
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0) {
      throw path_failure("cannot read the input", path, errno);
    }
    if (S_ISREG(status.st_mode)) {
      found.files.push_back({path, 0, static_cast<std::uint64_t>(status.st_size)});
      found.versions.try_emplace(path, std::move(version));
      return;
    }
    const auto refuse = [&](const std::string& cause) {
      return Error(ErrorCode::invalid_argument, "the input " + in_quotes(path) + cause);
    };
    if (!S_ISDIR(status.st_mode)) {
      throw refuse(
          " is no file or directory; a task may have to read its input twice, so save it first");
    }
    if (depth > 0 && !descends_) {
      if (skips_directories_) return;
      throw refuse(
          " is a directory within a directory; to read it too, set "
          "mapreduce.input.fileinputformat.input.dir.recursive=true");
    }
    if (depth > kMostDepth)
      throw refuse(" is over " + std::to_string(kMostDepth) + " directories deep");
    std::set<std::string> children;
    for (const fs::directory_entry& child : fs::directory_iterator(path)) {
      if (!is_hidden(child)) children.insert(child.path());
    }
    add_all(children, depth + 1);
  }

  const bool descends_;
  const bool skips_directories_;
};

}  // namespace

InputFiles list_input_files(const JobConf& conf) {
  const std::vector<std::string> inputs = get_paths(conf, kInputKey);
  if (inputs.empty()) throw conf.bad_value(kInputKey, "name the job's input with --input");
  Lister lister(conf);
  for (const std::string& input : inputs) {
    const std::string path = local_path(input);
    const bool is_literal =
        access(path.c_str(), F_OK) == 0 || input.find_first_of("*?[{") == input.npos;
    lister.add_all(is_literal ? std::set{path} : matches_of(input), 0);
  }
  return std::move(lister.found);
}

}  // namespace spillway::mapreduce
