#include "libsort/engine/context.h"

namespace spillway {

Context::Context(Plan its_plan, const Hooks& hooks)
    : plan(std::move(its_plan)),
      host(hooks.host),
      meter(hooks.progress),
      program(hooks.compress_program
                  ? std::make_optional<CompressProgram>(*hooks.compress_program, hooks.warn)
                  : std::nullopt),
      store(plan.store, meter, host, program ? &*program : nullptr),
      team(plan.threads, host.pool, &meter.chain),
      own_io_(host.io ? nullptr : make_io(plan.settings.io)),
      io_(host.io ? host.io : own_io_.get()),
      workspaces_(plan.collector.members) {
  if (plan.settings.records_timeline) {
    meter.recorder.switch_on(plan.collector.spill_percent);
    meter.stages.emplace();
  }
}

void Context::release() {
  team.join();
  for (std::optional<Workspace>& workspace : workspaces_) workspace.reset();
  store.close();
}

Workspace& Context::workspace(unsigned member) {
  std::optional<Workspace>& workspace = workspaces_[member];
  return workspace ? *workspace : workspace.emplace(store.make_workspace());
}

}  // namespace spillway
