#include "libsort/sort/context.h"

namespace spillway {

Context::Context(Plan its_plan, const Hooks& hooks)
    : plan(std::move(its_plan)),
      meter(hooks.progress),
      temp(plan.settings.temp_directories, plan.settings.direct_spills, meter),
      team(plan.threads),
      own_io_(hooks.io ? nullptr : make_io(plan.settings.io)),
      io_(hooks.io ? hooks.io : own_io_.get()),
      workspaces_(plan.threads) {
  if (hooks.compress_program) program_.emplace(*hooks.compress_program, hooks.warn);
}

Workspace& Context::workspace(unsigned member) {
  Workspace& workspace = workspaces_[member];
  if (!workspace.queue) workspace = make_workspace();
  return workspace;
}

Workspace Context::make_workspace() {
  Workspace workspace;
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
