#include "libsort/query/open_views.h"

#include <sys/stat.h>

#include "libsort/formats/parsers.h"
#include "libsort/io/io.h"
#include "libsort/query/compile.h"
#include "libsort/query/inputs/text_views.h"
#include "libsort/query/parquet_part.h"

namespace spillway {
namespace {

void save_pipes(std::span<std::string> paths, SortRequest& request) {
  for (std::string& path : paths) {
    struct stat status {};
    if (path != "-" && (stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode))) continue;
    refuse_together(request.resume_directory.has_value(), "--resume", "an input that is a pipe");
    StreamSource pipe(path, request.on_wait);
    const auto& spool = request.spools.emplace_back(
        std::make_shared<File>(create_temp_file(request.temp_directory())));
    const Pages buffer(kMiB);
    while (const std::size_t size = pipe.read({buffer.data(), buffer.size()}))
      write_fully(plain_queue(), *spool, {buffer.data(), size}, kStreamOffset);
    path = path_of_open(*spool);
  }
}

}  // namespace

void open_views(const FileSortOptions& options, const JobFormats& job, SortRequest& request) {
  std::span<std::string> unopened = request.inputs;
  for (std::size_t number = 0; number < job.inputs.size(); ++number) {
    const InputList& listed = job.inputs[number];
    const std::span<std::string> paths = unopened.first(listed.paths.size());
    unopened = unopened.subspan(paths.size());
    const std::size_t side = job.inputs.size() - 1 - number;
    std::shared_ptr<const InputView>& view = request.records.views[side];
    if (listed.format == TableFormat::parquet) {
      view = options.parquet->open_view(options, listed);
      continue;
    }
    const bool becomes_table = listed.format == TableFormat::jsonl && job.needs_tables;
    if (becomes_table || request.records.table.cluster_columns > 0) save_pipes(paths, request);
    if (!becomes_table && (listed.format == TableFormat::other || listed.operand_sizes.empty()))
      continue;

    const InputList list{{paths.begin(), paths.end()}, listed.operand_sizes, {}, {}, listed.survey};
    RecordOptions stored = number == 1 ? request.records.for_right_side() : request.records;
    if (becomes_table) {
      stored.csv = false;
      stored.json = options.parsers->make_json_reader;
      stored.header_records = stored.footer_lines = std::nullopt;
    }
    view = becomes_table ? view_json_as_table(list, stored, request.settings)
                         : view_with_partitions(list, stored, request.settings);
  }
}

}  // namespace spillway
