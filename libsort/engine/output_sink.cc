#include "libsort/engine/output_sink.h"

#include "libsort/base/errors.h"
#include "libsort/base/machine.h"

namespace spillway {
namespace {

// Asking the system about it takes longer than writing so small a file.
constexpr std::uint64_t kSmallBytes = 16 * kMiB;

bool should_bypass_cache(const StoreOptions& options, const OutputFile& output,
                         std::uint64_t bytes) {
  if (!options.may_bypass_cache || !output.is_draft()) return false;
  if (!options.free_memory_bytes && bytes <= kSmallBytes) return false;
  return overflows_cache(bytes, options.free_memory_bytes ? *options.free_memory_bytes
                                                          : Machine().free_memory_bytes()) &&
         !output.file().is_in_memory();
}

}  // namespace

// Without a queue nothing would be written behind, and the kernel does that better.
OutputSink::OutputSink(Context& context, const OutputFile& output, std::uint64_t expected_bytes,
                       std::uint64_t least_bytes)
    : context_(context), output_(output) {
  SpillStore& store = context.store;
  if (is_stream() && expected_bytes > context.plan.output_step_bytes) output.file().widen_pipe();
  SharedQueue* const queue = should_bypass_cache(store.options(), output, expected_bytes)
                                 ? store.devices().queue_for(output.file())
                                 : nullptr;
  if (queue != nullptr && try_direct_writes(output.file(), 0)) {
    direct_.emplace(output.file(), store.pool(), *queue, store.options().write_behind_blocks);
  } else if (const auto start = output.start();
             start && expected_bytes > kSmallBytes && output.file().gains_by_preallocating()) {
    // After a failure, the user's own file would keep space that was allocated ahead.
    space_.emplace(output.file(), *start, output.is_draft() ? least_bytes : 0);
  }
}

std::size_t OutputSink::thread_bytes() const {
  return direct_ ? DirectOutput::kBlocksPerThread * BlockPool::stride(context_.store.block_bytes())
                 : 0;
}

template <typename Action>
void OutputSink::explain_full_disk(Action action) const {
  try {
    action();
  } catch (const Error& error) {
    const std::uint64_t bytes = context_.store.bytes_beside(output_.file());
    if (error.code() != ErrorCode::no_space || bytes == 0) throw;
    throw error.with_suffix(("; the temporary files take " + format_bytes(bytes)) +
                            " of this one, and " + std::string(1, kDirectoriesSetting) +
                            " puts them elsewhere");
  }
}

void OutputSink::write(std::uint64_t position, std::string_view bytes, Workspace& workspace) {
  explain_full_disk([&] {
    if (direct_) {
      context_.meter.storage.direct_output_bytes += bytes.size();
      return direct_->write(position, bytes);
    }
    // The kernel lets one thread at a time write to a file through the cache, or to a pipe. Others
    // spin there, which is cheaper than a sleep for one, but not for many.
    std::unique_lock lock(mutex_, std::defer_lock);
    if (context_.plan.threads > 2) lock.lock();
    const ChainMeter::Exclusive writing(writing_);
    const std::uint64_t offset =
        is_stream() ? kStreamOffset : output_.start().value_or(0) + position;
    if (space_) space_->reach(offset + bytes.size());
    write_fully(workspace.blocking_queue(), output_.file(), bytes, offset);
  });
}

void OutputSink::finish(std::uint64_t size) {
  if (direct_) explain_full_disk([&] { direct_->finish(size); });
  direct_.reset();
}

}  // namespace spillway
