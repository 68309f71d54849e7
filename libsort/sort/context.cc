#include "libsort/sort/context.h"

namespace spillway {

Context::Context(Plan its_plan, const Hooks& hooks)
    : plan(std::move(its_plan)),
      host(hooks.host),
      meter(hooks.progress),
      temp(plan.settings.temp_directories, plan.settings.direct_spills, meter),
      team(plan.threads, host.pool),
      own_io_(host.io ? nullptr : make_io(plan.settings.io)),
      io_(host.io ? host.io : own_io_.get()),
      workspaces_(plan.collector.members) {
  if (plan.settings.records_timeline) meter.recorder.switch_on(plan.collector.spill_percent);
  if (hooks.compress_program) program_.emplace(*hooks.compress_program, hooks.warn);
}

void Context::release() {
  team.join();
  for (Workspace& workspace : workspaces_) workspace = {};
  temp.close();
}

Workspace& Context::workspace(unsigned member) {
  Workspace& workspace = workspaces_[member];
  if (!workspace.queue) workspace = make_workspace();
  return workspace;
}

Workspace Context::make_workspace() {
  Workspace workspace{.allocator = host.allocator};
  if (plan.run.codec_id == kProgramCodecId) {
    workspace.codec = program_->make_codec();
  } else if (plan.run.codec_id != 0) {
    workspace.codec =
        make_block_codec(*codec_with_id(plan.run.codec_id), plan.settings.spill_codec_level);
  }
  workspace.queue = io_->open_queue();
  return workspace;
}

}  // namespace spillway
