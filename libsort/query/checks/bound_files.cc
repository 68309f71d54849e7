#include "libsort/query/checks/bound_files.h"

namespace spillway {

BoundFiles::BoundFiles(const std::vector<std::string>& paths, const RecordOptions& options,
                       const Settings& settings)
    : options_(options), files_(survey_sides(paths, options)) {
  peek_at_first_pipe(files_, options, unobserved_);
  Demands demands{.files_to_merge = 1};
  add_demands(files_, demands);
  Context& context = context_.emplace(make_plan(settings, demands), Hooks());
  for (const std::span<const InputFile> side : split_sides(files_, options))
    inputs_.emplace_back(context, side, options, InputSet::Use::one_each, unobserved_);
}

void BoundFiles::read(const std::function<bool(const Chunk&, std::string_view path)>& visit,
                      std::size_t side) {
  const std::span<const InputFile> files = split_sides(files_, options_)[side];
  for (std::size_t file = 0; file < files.size(); ++file) {
    const std::shared_ptr<RecordReader> reader = inputs_[side].open(file);
    for (Chunk chunk; reader->next(chunk, SIZE_MAX);) {
      if (!visit(chunk, files[file].path)) return;
    }
  }
}

}  // namespace spillway
