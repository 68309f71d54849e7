#include "libsort/engine/plan.h"

#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/base/settings_table.h"
#include "libsort/engine/spill/run_writer.h"
#include "libsort/engine/top_records.h"
#include "libsort/io/codec_traits.h"
#include "libsort/io/decoded_pieces.h"
#include "libsort/io/temp_directories.h"

namespace spillway {
namespace {

constexpr std::size_t kLeastDefaultBytes = 32 * kMiB;
constexpr std::size_t kLeastBudgetBytes = 4 * kMiB;
constexpr std::size_t kLeastRingBytes = 1 * kKiB;
constexpr std::size_t kLeastChunkBytes = 32 * kKiB;

// Such an input fills no budget and starts no thread. Asking about the machine, or mapping large
// buffers, would take longer than sorting it.
bool is_tiny(const Demands& demands) {
  return demands.input_is_at_rest && demands.input_bytes > 0 && demands.input_bytes <= 16 * kKiB;
}

std::size_t choose_memory(const Settings& settings, std::size_t reserved_bytes,
                          const Machine& machine) {
  std::uint64_t bytes = settings.memory_bytes.value_or(0);
  if (!settings.memory_bytes) {
    // Pipelines run several sorts at once. A buffer size that was asked for is provided for.
    const std::uint64_t for_buffer = settings.buffer_bytes.value_or(0) / 4 * 5 + kLeastDefaultBytes;
    bytes = std::max(machine.free_memory_bytes() / 4, for_buffer);
  }
  // The page cache needs room too. So does the merge's address space, beside the ring's.
  std::uint64_t most =
      std::max<std::uint64_t>(machine.total_memory_bytes() / 5 * 4, kLeastDefaultBytes);
  if (const auto limit = address_space_limit_bytes()) {
    most = std::min(most, reserved_bytes + std::max<std::uint64_t>(*limit / 4, kLeastBudgetBytes));
  }
  // The rest of the process may hold so long a list of inputs that it needs more than was given.
  return std::max(std::min(bytes, most),
                  reserved_bytes > 0 ? reserved_bytes + kLeastBudgetBytes : 0);
}

// Under a limit on address space, stacks get a quarter of it, as the budget does.
std::size_t most_threads(std::size_t budget_bytes) {
  const std::size_t most = std::min<std::size_t>(Team::kMostMembers, budget_bytes / (2 * kMiB));
  const auto limit = address_space_limit_bytes();
  return limit ? std::min<std::size_t>(most, 1 + *limit / 4 / thread_stack_bytes()) : most;
}

// Larger blocks cost the kernel less, and smaller ones let one merge take more runs and more
// threads. It holds two of each run, and a dozen for each thread. An input of unknown size is taken
// to be large.
std::size_t choose_block_bytes(const Plan& plan, const Demands& demands) {
  const std::optional<std::size_t> asked = plan.settings.buffer_bytes;
  const std::uint64_t runs =
      demands.input_bytes == 0
          ? 150
          : std::clamp<std::uint64_t>(demands.input_bytes / asked.value_or(plan.budget_bytes / 2),
                                      75, 600);
  const std::size_t blocks =
      demands.runs_program ? 128 : 4 * runs * std::max(demands.readers, 1U) + 24 * plan.threads;
  const std::size_t scale = std::min(plan.budget_bytes / blocks, asked.value_or(SIZE_MAX) / 16);
  return std::clamp(std::bit_floor(scale), 32 * kKiB, 1 * kMiB);
}

// One buffer of a stream that bypasses the page cache.
std::size_t direct_buffer_bytes(const Plan& plan) {
  return std::min(plan.budget_bytes / 32, 4 * kMiB);
}

// What is left of the free memory once the sort has taken its own.
std::uint64_t cache_room_bytes(const Plan& plan, const Demands& demands, const Machine& machine) {
  return demands.cache_room_bytes.value_or(
      minus(machine.free_memory_bytes(), std::min(plan.budget_bytes, 2 * demands.input_bytes)));
}

void plan_spill_codecs(Plan& plan, const Demands& demands) {
  const Settings& settings = plan.settings;
  StoreOptions& store = plan.store;
  const auto memory_of = [&](const Codec& codec, std::optional<int> level = std::nullopt) {
    return make_block_codec(codec, level)->memory_bytes(store.block_bytes);
  };
  const Codec& chosen = find_codec(settings.compress_spills ? settings.spill_codec : "none");
  if (chosen.id != 0) {
    store.codec_id = chosen.id;
    store.codec_level = settings.spill_codec_level;
    plan.codec_bytes = memory_of(chosen, store.codec_level);
  } else if (demands.runs_program) {
    store.codec_id = kProgramCodecId;
  } else if (settings.may_compress_spills && !settings.compress_spills) {
    const Codec& fast = fastest_codec();
    const Codec& strong = strong_fast_codec();
    store.fast_codec_id = store.strong_codec_id = fast.id;
    plan.codec_bytes = memory_of(fast);
    // The stronger one's memory is mostly set aside in vain, so it gets little unless it is needed.
    const std::size_t strong_bytes = memory_of(strong);
    const bool is_needed =
        demands.input_bytes > plan.budget_bytes / 4 &&
        demands.input_bytes > free_space_bytes(store.directories).value_or(UINT64_MAX) / 10 * 9;
    const std::size_t share = is_needed                                         ? 3
                              : demands.input_bytes == 0 || plan.waits_for_disk ? 8
                                                                                : 32;
    if (plan.threads * strong_bytes <= plan.budget_bytes / share) {
      store.strong_codec_id = strong.id;
      plan.codec_bytes += strong_bytes;
    }
  } else {
    return;
  }
  plan.codec_bytes += store.block_bytes + store.block_bytes / 8;  // What they write into.
}

// The store itself decides when the first spill comes, by the same rule.
bool expects_direct_spills(const Plan& plan, const Demands& demands, const Machine& machine) {
  const StoreOptions& store = plan.store;
  if (store.is_always_direct || !store.emulated_disks.empty()) return true;
  return store.may_bypass_cache && demands.input_bytes > plan.budget_bytes &&
         overflows_cache(store.expected_bytes, cache_room_bytes(plan, demands, machine));
}

void plan_store(Plan& plan, const Demands& demands, const Machine& machine) {
  Settings& settings = plan.settings;
  const std::size_t block_bytes = round_up(
      settings.spill_block_bytes.value_or(choose_block_bytes(plan, demands)), kDirectAlignment);
  settings.spill_block_bytes = block_bytes;
  const bool spills_its_input = demands.adders == 0 && demands.files_to_merge == 0 &&
                                demands.limit == UINT64_MAX && !demands.drops_records;
  plan.store = {
      .directories = settings.temp_directories,
      .block_bytes = block_bytes,
      .write_behind_blocks =
          settings.io_depth * std::max<std::size_t>(direct_buffer_bytes(plan) / block_bytes, 1),
      .slab_bytes = std::min(plan.budget_bytes / 128, 4 * kMiB),
      .expected_bytes = spills_its_input ? demands.input_bytes : 0,
      .is_always_direct = settings.direct_spills,
      .may_bypass_cache = settings.may_bypass_cache,
      .free_memory_bytes = demands.cache_room_bytes,
      .budget_bytes = plan.budget_bytes + demands.reserved_bytes};
  for (const std::string& disk : settings.emulated_disks)
    plan.store.emulated_disks.push_back(DiskModel::parse(disk));
  plan.waits_for_disk = expects_direct_spills(plan, demands, machine);
  plan.store.index_bytes = plan.waits_for_disk ? plan.store.slab_bytes : 0;
  plan_spill_codecs(plan, demands);
}

// Without a ring nothing would be read ahead, and the kernel does that better.
bool reads_directly(const Plan& plan, const Demands& demands, const Machine& machine) {
  if (!plan.settings.may_bypass_cache || plan.settings.io != IoBackend::uring ||
      demands.adders > 0 || demands.files_to_merge > 0 || demands.input_bytes <= 16 * kMiB) {
    return false;
  }
  return overflows_cache(demands.input_bytes, cache_room_bytes(plan, demands, machine)) &&
         uring_is_available();
}

// Then the two devices can work at the same time.
bool spills_to_another_device(const Plan& plan, const Demands& demands) {
  return !plan.store.emulated_disks.empty() ||
         (demands.input_device && !has_directory_on(*demands.input_device, plan.store.directories));
}

void plan_descriptors(Plan& plan, const Demands& demands) {
  Settings& settings = plan.settings;
  const std::size_t files = settings.temp_directories.size() + (demands.runs_program ? 2 : 0);
  const std::size_t inputs = 2 + (demands.is_resumable ? 2 : 0);  // A directory and a manifest.
  // Each device may have a ring, and so may the reader and the output.
  const std::size_t most_rings = settings.temp_directories.size() + 2;
  const std::size_t spare = spare_descriptors(demands.files_to_merge + inputs + most_rings +
                                              (files + 4) * (plan.threads + 1));
  if (spare < files + inputs + most_rings) settings.io = IoBackend::sync;
  plan.store.may_use_ring = settings.io == IoBackend::uring;
  const std::size_t rings = plan.store.may_use_ring ? most_rings : 0;
  plan.threads = static_cast<unsigned>(
      std::clamp<std::size_t>(minus(spare, inputs + rings) / files, 1, plan.threads));
  plan.spare_descriptors = minus(spare, plan.threads * files + rings);
}

std::size_t largest_decoder_bytes(const Plan& plan, const Demands& demands) {
  std::size_t bytes = 0;
  for (const Codec* codec : demands.input_codecs) {
    bytes = std::max(bytes, make_decoder(*codec, plan.decoder_options(*codec))->memory_bytes());
  }
  return bytes;
}

// A long window may take three quarters of the budget. The rest still holds a ring, or a merge.
void plan_long_window(Plan& plan, const Demands& demands) {
  plan.long_window = demands.window;
  const std::size_t decoders = demands.files_to_merge > 1 && demands.compressed_inputs > 1 ? 2 : 1;
  const std::size_t needed_bytes =
      (decoders * largest_decoder_bytes(plan, demands) + kLeastBudgetBytes) / 3 * 4;
  if (needed_bytes <= plan.budget_bytes) return;
  throw Error(ErrorCode::limit, "cannot decode " + demands.window.input_name + ": it has " +
                                    with_article(*demands.window.codec) + " window of " +
                                    in_mebibytes(demands.window.bytes) + "; raise the " +
                                    memory_budget() + " to " +
                                    in_mebibytes(plan.reserved_bytes() + needed_bytes));
}

void plan_decoding(Plan& plan, const Demands& demands) {
  // 8 MiB admits all that the tools write by default, and 4 MiB all but their highest levels.
  plan.window_bytes = std::max(plan.budget_bytes / kWindowShare, 8 * kMiB);
  if (largest_decoder_bytes(plan, demands) > plan.budget_bytes / 2) plan.window_bytes = 4 * kMiB;
  if (demands.window.bytes > plan.window_bytes) plan_long_window(plan, demands);
  plan.decoder_bytes = largest_decoder_bytes(plan, demands);
  std::size_t decoders = std::min<std::size_t>(demands.compressed_inputs, plan.threads);
  std::size_t copies = 1;
  for (const Codec* codec : demands.input_codecs) {
    if (may_decode_in_parallel(*codec) && plan.threads > 1) decoders = plan.threads + 1;
    copies = std::max(copies, decoders_per_thread(*codec));
  }
  const std::size_t each_bytes = copies * plan.decoder_bytes + kDecodeAheadBytes + 4 * kMiB;
  const std::size_t for_all = decoders > 1 ? decoders * each_bytes : 0;
  plan.decoding_bytes = std::max(
      plan.decoder_bytes, std::min(plan.budget_bytes / (plan.has_idle_reader ? 6 : 3), for_all));
}

void set_chunk_size(Plan& plan, std::size_t chunk_bytes) {
  plan.collector.chunk_bytes = chunk_bytes;
  plan.collector.long_record_bytes =
      std::max(plan.budget_bytes / kLongRecordShare, 4 * chunk_bytes);
  plan.collector.stage.max_records = std::max(chunk_bytes / 16, 2 * kScanMargin);
  plan.collector.stage.max_words = chunk_bytes / 6;
  const std::size_t unit = plan.direct_read_depth > 0 ? kDirectAlignment : 64;
  plan.pieces = {.headroom_bytes = round_up(chunk_bytes / 8, unit), .piece_bytes = chunk_bytes};
  if (plan.direct_read_depth > 0) {
    const std::size_t pieces = std::max<std::size_t>(direct_buffer_bytes(plan) / chunk_bytes, 1);
    plan.direct_read_depth = plan.settings.io_depth * static_cast<unsigned>(pieces);
  }
}

// The team, and the adders other than its caller.
unsigned collecting_threads(const Plan& plan) {
  return plan.threads + std::max(plan.adders, 1U) - 1;
}

// All that is in memory beside the ring while records are collected.
std::size_t beside_ring_bytes(const Plan& plan) {
  const CollectorOptions& collector = plan.collector;
  const bool adds = plan.adders > 0;
  const std::size_t chunk_bytes =
      collector.chunk_bytes + (adds ? collector.stage.max_records * sizeof(std::uint32_t) : 0);
  const std::size_t per_thread =
      Stage::memory_bytes(collector.stage) + collector.cache_bytes + 2 * chunk_bytes +
      plan.writer_bytes() + plan.codec_bytes + kThreadBytes +
      (plan.maps_records ? ChunkMapper::memory_bytes(collector) : 0) +
      (collector.packs ? PackedSorter::own_bytes(collector.stage.max_records) + plan.round_bytes()
                       : 0);
  const std::size_t idle_bytes =
      plan.has_idle_reader ? plan.reader_bytes(plan.pieces) + plan.decoding_bytes : 0;
  return collecting_threads(plan) * per_thread + (adds ? 0 : plan.reader_bytes(plan.pieces)) +
         collector.long_record_bytes + plan.decoding_bytes + plan.standing_bytes() +
         plan.direct_read_depth * plan.pieces.buffer_bytes() + idle_bytes +
         plan.store.spill_behind_bytes();
}

// Frees the memory that the store holds in case it should choose to compress or to bypass the
// cache. Returns false if there is none.
bool give_up_a_store_choice(Plan& plan) {
  StoreOptions& store = plan.store;
  if (store.fast_codec_id != 0) {
    store.fast_codec_id = store.strong_codec_id = 0;
    plan.codec_bytes = 0;
    return true;
  }
  plan.direct_read_depth = 0;
  return std::exchange(store.may_bypass_cache, false);
}

// Gives up large chunks, then threads, and last the store's choices, until the ring has what it was
// promised.
std::size_t make_room_for_ring(Plan& plan, const Demands& demands) {
  const std::optional<std::size_t> asked = plan.settings.buffer_bytes;
  const std::size_t budget = plan.budget_bytes;
  const std::size_t least_chunk = std::min(kLeastChunkBytes, asked.value_or(SIZE_MAX) / 32);
  // A chunk should stay in the cache, but the ring must not hold too many batches: a spill reads
  // them all at once. Many threads may take a third of the budget for that, and few take a tenth.
  constexpr std::size_t kMostBatches = 512;
  const std::size_t thread_share = budget / collecting_threads(plan);
  const std::size_t affordable =
      std::clamp(budget / kMostBatches, thread_share / 64, thread_share / 18);
  std::size_t chunk_bytes = std::clamp(
      std::min({affordable, std::max(budget / kMostBatches, kMiB), asked.value_or(SIZE_MAX) / 32}),
      least_chunk, is_tiny(demands) ? kLeastChunkBytes : 8 * kMiB);
  for (;;) {
    set_chunk_size(plan, chunk_bytes);
    const std::size_t left = budget - std::min(budget, beside_ring_bytes(plan));
    const std::size_t taken_bytes = plan.decoding_bytes + plan.threads * plan.collector.cache_bytes;
    if (left >= asked.value_or(minus(budget, taken_bytes) / 2 + 1)) return left;
    if (chunk_bytes / 2 >= least_chunk) {
      chunk_bytes /= 2;
    } else if (plan.threads > 1) {
      --plan.threads;
    } else if (!asked && left >= budget / 8) {
      return left;
    } else if (!give_up_a_store_choice(plan)) {
      const std::string memory =
          "a " + memory_budget() + " of " + in_mebibytes(*plan.settings.memory_bytes);
      throw Error(ErrorCode::invalid_argument,
                  asked ? "io.sort.mb of " + in_mebibytes(*asked) + " does not fit in " + memory +
                              ", which leaves room for " + std::to_string(left / kMiB) +
                              " MiB; lower io.sort.mb or raise the budget"
                        : "the codecs and blocks do not fit in " + memory + "; raise the budget");
    }
  }
}

// While the ring fills, the disk has only the write queue to work on. A fifth of the room bridges
// that if collecting is four times as fast as the disk. It is not taken from a ring that might hold
// all of the input, or whose size was asked for. Returns what is left.
std::size_t make_room_to_spill_behind(Plan& plan, const Demands& demands, std::size_t room_bytes) {
  const std::optional<std::size_t> asked = plan.settings.buffer_bytes;
  const bool may_fit = demands.input_bytes > 0 && demands.input_bytes < asked.value_or(room_bytes);
  if (!plan.waits_for_disk || !plan.store.may_use_ring || may_fit) return room_bytes;
  const std::size_t bytes = asked ? std::min(room_bytes - *asked, *asked / 4) : room_bytes / 5;
  plan.store.spill_behind_blocks = bytes / BlockPool::stride(plan.store.block_bytes);
  return room_bytes - plan.store.spill_behind_bytes();
}

// Collecting while spilling keeps a pipe's writer going, or an input's own disk. It also makes runs
// shorter, which must not cost a pass.
double choose_spill_percent(const Plan& plan, const Demands& demands, std::size_t ring_bytes) {
  const Settings& settings = plan.settings;
  if (!demands.input_is_at_rest || settings.buffer_bytes || settings.record_percent) return 0.8;
  const std::uint64_t short_runs = 3 * demands.input_bytes / ring_bytes;
  const bool reads_meanwhile = plan.direct_read_depth > 0 && plan.threads > 1 &&
                               plan.waits_for_disk &&
                               short_runs * 16 * plan.store.block_bytes <= plan.budget_bytes &&
                               short_runs <= settings.merge_factor.value_or(SIZE_MAX) &&
                               spills_to_another_device(plan, demands);
  return reads_meanwhile ? 0.5 : 1;
}

void plan_ring(Plan& plan, const Demands& demands) {
  Settings& settings = plan.settings;
  // Under a limit most records are dropped by their keys, before there is anything to pack.
  const bool may_pack = demands.packs && demands.limit == UINT64_MAX;
  // A record percent asks for Hadoop's accounts, in which every record has metadata.
  plan.collector.packs = may_pack && !settings.record_percent;
  if (may_pack)
    plan.round_records =
        std::min(plan.budget_bytes / plan.threads / kKiB, PackedMerger::kMostRoundRecords);
  if (demands.cache_share > 0) {
    const auto share = static_cast<std::size_t>(
        demands.cache_share * static_cast<double>(minus(plan.budget_bytes, plan.decoding_bytes)));
    const std::size_t most =
        settings.buffer_bytes ? minus(plan.budget_bytes, *settings.buffer_bytes) / 4 : share;
    plan.collector.cache_bytes = std::clamp(std::min(share, most) / plan.threads,
                                            RepeatCache::kLeastBytes, RepeatCache::kMostBytes);
  }
  const auto [ring_bytes, top_bytes] = TopRecords::divide_memory(
      demands.limit, make_room_to_spill_behind(plan, demands, make_room_for_ring(plan, demands)),
      settings.buffer_bytes);
  plan.top_bytes = top_bytes;
  if (top_bytes > 0 && !settings.buffer_bytes) {
    set_chunk_size(plan, std::min(plan.collector.chunk_bytes, ring_bytes / 16));
  }

  if (!settings.spill_percent)
    settings.spill_percent = choose_spill_percent(plan, demands, ring_bytes);
  settings.buffer_bytes = plan.collector.ring_bytes = ring_bytes;
  plan.collector.spill_percent = *settings.spill_percent;
  plan.collector.spills_between_chunks = demands.is_resumable;
  plan.collector.record_copies = 1 + demands.mapped_copies;
  plan.collector.record_percent = settings.record_percent;
}

}  // namespace

std::size_t Plan::writer_bytes() const { return RunWriter::memory_bytes(store.block_bytes); }

// The write queue, the unused part of the pool's last slab, and the lists of runs and segments.
std::size_t Plan::standing_bytes() const {
  const bool may_be_direct = waits_for_disk || store.may_bypass_cache;
  return (may_be_direct ? store.write_behind_blocks * BlockPool::stride(store.block_bytes) : 0) +
         3 * store.slab_bytes + store.index_bytes + aside_bytes;
}

// Two blocks of each of two runs, its windows, and the records that it has passed on.
std::size_t Plan::least_reader_bytes() const {
  return 4 * BlockPool::stride(store.block_bytes) + codec_bytes + round_bytes() + 192 * kKiB;
}

Plan make_plan(const Settings& settings, const Demands& demands) {
  validate(settings);
  const Machine machine =
      demands.machine.value_or(is_tiny(demands) ? Machine::at_a_glance() : Machine());
  Plan plan{.settings = settings,
            .adders = demands.adders,
            .maps_records = demands.mapped_copies > 0,
            .has_idle_reader = demands.has_idle_reader};
  const std::size_t memory_bytes = choose_memory(settings, demands.reserved_bytes, machine);
  if (memory_bytes < kLeastBudgetBytes) {
    throw Error(ErrorCode::invalid_argument,
                "the memory budget must be at least " + in_mebibytes(kLeastBudgetBytes));
  }
  if (settings.buffer_bytes.value_or(SIZE_MAX) < kLeastRingBytes) {
    throw Error(ErrorCode::invalid_argument, "the sort buffer must be at least 1 KiB");
  }
  plan.settings.memory_bytes = memory_bytes;
  plan.budget_bytes = memory_bytes - demands.reserved_bytes;
  plan.aside_bytes =
      static_cast<std::size_t>(demands.aside_share * static_cast<double>(plan.budget_bytes));
  pair_disks_with_directories(plan.settings,
                              settings.temp_directories.empty() ? default_temp_directory() : "");

  const unsigned threads = settings.threads ? *settings.threads : machine.cores();
  plan.threads =
      static_cast<unsigned>(std::min<std::size_t>(threads, most_threads(plan.budget_bytes)));
  plan_store(plan, demands, machine);
  plan_descriptors(plan, demands);
  plan.direct_read_depth = reads_directly(plan, demands, machine) ? 1 : 0;
  plan_decoding(plan, demands);
  plan_ring(plan, demands);
  plan.settings.threads = plan.threads;
  plan.collector.members = collecting_threads(plan) + 1;  // One more may come to reclaim memory.
  plan.output_step_bytes =
      std::clamp(std::bit_floor(plan.budget_bytes / (64 * plan.threads)), 64 * kKiB, 1 * kMiB);
  const std::size_t reading_bytes = demands.readers * plan.least_reader_bytes();
  if (demands.readers > 1 && reading_bytes + plan.beside_merge_bytes() > plan.budget_bytes) {
    throw Error(ErrorCode::invalid_argument,
                std::to_string(demands.readers) + " readers do not fit in a " + memory_budget() +
                    " of " + in_mebibytes(memory_bytes) + "; raise it, or use fewer");
  }
  return plan;
}

RingPlan plan_second_ring(const Plan& plan, std::size_t held_bytes, std::uint64_t limit) {
  Plan second = plan;
  second.adders = 1;
  second.maps_records = second.has_idle_reader = second.collector.packs = false;
  second.store.spill_behind_blocks = 0;
  second.decoding_bytes = second.collector.cache_bytes = second.direct_read_depth = 0;
  const std::size_t room = std::max(
      minus(plan.budget_bytes, held_bytes + beside_ring_bytes(second)), plan.budget_bytes / 8);
  const auto [ring_bytes, top_bytes] = TopRecords::divide_memory(limit, room, std::nullopt);
  CollectorOptions& collector = second.collector;
  collector.ring_bytes = std::min(collector.ring_bytes, ring_bytes);
  collector.spills_between_chunks = false;
  set_chunk_size(second,
                 std::min(collector.chunk_bytes, std::max(ring_bytes / 16, kLeastChunkBytes)));
  return {collector, top_bytes};
}

namespace {

// Sets what no spill can free, and keeps that within `most_bytes` if a smaller top will do it.
Plan plan_working_buffers(const Settings& settings, const Demands& demands,
                          std::size_t most_bytes) {
  Plan plan = make_plan(settings, demands);
  // The ledger hears of a ring's growth between chunks, so it misses those that are on their way.
  const std::size_t unseen_bytes = 4 * collecting_threads(plan) * plan.collector.chunk_bytes;
  plan.working_bytes =
      std::max(beside_ring_bytes(plan) + unseen_bytes,
               plan.beside_merge_bytes() + demands.readers * plan.least_reader_bytes());
  plan.top_bytes = std::min(
      {plan.top_bytes, plan.collector.ring_bytes / 2, minus(most_bytes, plan.working_bytes) / 3});
  plan.working_bytes += 3 * plan.top_bytes;
  return plan;
}

}  // namespace

Plan make_shared_plan(const Settings& settings, const Demands& demands, const SharedRoom& room) {
  const std::size_t cap_bytes = settings.memory_bytes.value_or(SIZE_MAX);
  const std::size_t most_bytes = std::min(cap_bytes, room.unpinned_bytes);
  const std::size_t least_bytes =
      kLeastBudgetBytes + (demands.adders - 1 + minus(demands.readers, 1)) * kMiB;
  Plan plan;
  Settings scaled = settings;
  for (std::size_t scale_bytes = room.scale_bytes;; scale_bytes /= 2) {
    scaled.memory_bytes =
        std::min(cap_bytes, std::max(scale_bytes, least_bytes) + settings.buffer_bytes.value_or(0));
    plan = plan_working_buffers(scaled, demands, room.working_bytes);
    if (plan.working_bytes <= room.working_bytes || scale_bytes <= least_bytes) break;
  }
  if (plan.collector.ring_bytes > room.unpinned_bytes) {
    throw Error(ErrorCode::no_memory, "a buffer of " + in_mebibytes(plan.collector.ring_bytes) +
                                          " is more than the shared budget has left");
  }
  if (!settings.buffer_bytes && demands.limit == UINT64_MAX && most_bytes > plan.working_bytes) {
    plan.settings.buffer_bytes = plan.collector.ring_bytes = most_bytes - plan.working_bytes;
  }
  plan.settings.memory_bytes = plan.budget_bytes = std::max(most_bytes, plan.working_bytes);
  return plan;
}

}  // namespace spillway
