#include "libsort/query/checks/bound_files.h"

namespace spillway {

BoundFiles::BoundFiles(const std::vector<std::string>& paths, const RecordOptions& options,
                       const Settings& settings)
    : options_(options), files_(survey(paths, options)) {
  peek_at_first_pipe(files_, options, unobserved_);
  Demands demands{.files_to_merge = 1};
  add_demands(files_, demands);
  inputs_.emplace_back(context_.emplace(make_plan(settings, demands), Hooks()), files_, options,
                       InputSet::Use::one_each, unobserved_);
}

void BoundFiles::read(const std::function<bool(const Chunk&, std::string_view path)>& visit) {
  for (std::size_t file = 0; file < files_.size(); ++file) {
    const std::shared_ptr<RecordReader> reader = inputs_[0].open(file);
    for (Chunk chunk; reader->next(chunk, SIZE_MAX);) {
      if (!visit(chunk, files_[file].path)) return;
    }
  }
}

}  // namespace spillway
