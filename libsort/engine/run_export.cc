#include "libsort/engine/run_export.h"

#include <fcntl.h>

#include <set>

#include "libsort/base/at_exit.h"
#include "libsort/engine/spill/exported_run.h"

namespace spillway {
namespace {

File create_in(const std::string& directory, const std::string& name) {
  File file = File::open(directory + "/" + name, O_RDWR | O_CREAT | O_EXCL, 0600);
  if (file.fd() < 0) throw file.write_failure(errno);
  file.mark_temporary();
  return file;
}

StoreOptions options_for_export(StoreOptions options, const std::string& directory,
                                std::uint64_t bytes) {
  options.directories = {directory};
  options.emulated_disks.resize(std::min<std::size_t>(options.emulated_disks.size(), 1));
  options.spill_behind_blocks = options.index_bytes = options.reserved_space_bytes = 0;
  options.expected_bytes = bytes;
  return options;
}

}  // namespace

ExportedRun export_run(Context& context, Engine& engine, const RunExport& how) {
  const MergeRules& rules = engine.rules();
  SpillStore store(options_for_export(context.plan.store, how.directory, engine.extent().bytes),
                   context.meter, context.host, context.program ? &*context.program : nullptr);
  store.keep_files(
      [&](std::size_t number) { return create_in(how.directory, exported_file_name(number)); });
  KeySampler sampler(rules.schema, engine.extent().weight(), how.samples,
                     rules.combiner != nullptr);
  RunTarget target{&store};
  if (how.samples > 0) target.make_observer = [&] { return sampler.make_observer(); };
  const AtExit before_store([&] { context.team.stop(); });
  const std::unique_ptr<Run> run =
      engine.write_run(target, store.options().write_behind_blocks * store.block_bytes());
  store.flush();

  File list = create_in(how.directory, kSegmentListName);
  write_fully(plain_queue(), list, list_segments(store, run->segments(), context.workspace(0)), 0);
  std::set<const File*> files = {&list};
  for (const Segment& segment : run->segments()) files.insert(&segment.file->file());
  for (const File* const file : files) how.sync ? file->sync() : file->flush();
  return {run->extent(), run->stored_bytes(), sampler.take(how.seed)};
}

}  // namespace spillway
