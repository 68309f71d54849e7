#include "libsort/engine/merge/slice_cutter.h"

namespace spillway {

SliceCutter::SliceCutter(std::span<const SortedInput* const> inputs, const MergeSizing& sizing,
                         bool divides_keys, Workspace& workspace)
    : sizing_(sizing), divides_keys_(divides_keys), inputs_(inputs.size()) {
  constexpr std::uint64_t kMarksPerSlice = 16;
  const std::uint64_t stride = sizing.least_weight / kMarksPerSlice + 1;
  for (std::size_t number = 0; number < inputs.size(); ++number) {
    Input& input = inputs_[number];
    weight_left_ += inputs[number]->extent().weight();
    input.records = inputs[number]->extent().records;
    input.run = inputs[number]->as_run();
    if (input.run != nullptr) {
      input.index.emplace(input.run->store(), input.run->segments());
      has_runs_ = true;
    } else {
      input.marks = inputs[number]->marks(spread(number + 1, stride), stride);
    }
  }
  // Only now, so that the first indexes of all runs are read side by side.
  for (std::size_t number = 0; number < inputs.size(); ++number) advance(number, workspace);
}

bool SliceCutter::comes_later(std::size_t a, std::size_t b) const {
  return std::tie(inputs_[a].mark.key->words, a) > std::tie(inputs_[b].mark.key->words, b);
}

void SliceCutter::advance(std::size_t number, Workspace& workspace) {
  Input& input = inputs_[number];
  input.mark.records_before = input.records;  // Unless there is another.
  if (input.index) {
    if (!input.index->next(workspace)) return;
    const BlockAddress& address = input.index->address();
    input.mark = {&input.index->first_key(), address.position, address.extent.weight(),
                  address.before.records};
  } else if (const std::optional<Marks::Mark> mark = input.marks->next(workspace)) {
    input.mark = *mark;
  } else {
    return;
  }
  heap_.push_back(number);
  std::ranges::push_heap(heap_, std::bind_front(&SliceCutter::comes_later, this));
}

// A block of one record ends where it begins, and so never reaches into the next slice.
void SliceCutter::begin_part(Input& input, RunPart& part) {
  if (!input.last_block) return;
  const BlockAddress& last = *input.last_block;
  part.before = last.before;
  if (last.extent.records <= 1) {
    part.before += last.extent;
    return;
  }
  if (!input.edge) input.edge = std::make_shared<SharedBlock>(input.run->store(), last);
  part.shared.push_back(input.edge);
  part.starts_earlier = true;
}

void SliceCutter::add_block(Input& input, RunPart& part, bool has_room) {
  const BlockAddress& address = input.last_block.emplace(input.index->address());
  input.edge.reset();
  if (has_room) {
    part.shared.push_back(std::make_shared<SharedBlock>(input.run->store(), address));
    if (address.extent.records > 1) input.edge = part.shared.back();
  } else if (part.rest_blocks++ == 0) {
    part.rest = std::make_unique<IndexCursor>(input.index->fork());
  }
}

// Slices shrink as the merge goes on: few of them waste little on seeking, and small last ones let
// the threads finish together.
Cutter::Outcome SliceCutter::cut(Slice& slice, Workspace& workspace) {
  const std::uint64_t wanted_weight = sizing_.next_slice_weight(weight_left_);
  slice.lower = std::exchange(last_cut_, std::nullopt);
  slice.parts.resize(has_runs_ ? inputs_.size() : 0);
  for (std::size_t i = 0; i < slice.parts.size(); ++i) begin_part(inputs_[i], slice.parts[i]);

  std::uint64_t weight = 0;
  for (std::size_t blocks = 0; !heap_.empty();) {
    const std::size_t number = heap_.front();
    Input& input = inputs_[number];
    const KeyPrefix& key = *input.mark.key;
    const bool has_room = blocks < sizing_.slice_blocks;
    const bool is_divisible = divides_keys_ && key.complete;
    if ((weight >= wanted_weight || !has_room) && (is_divisible || key.words != last_key_)) {
      last_cut_ = is_divisible ? Cut{key, number, input.mark.position} : Cut{key};
      last_cut_->found = std::make_shared<std::vector<std::atomic<std::uint32_t>>>(inputs_.size());
      slice.upper = last_cut_;
      break;
    }
    last_key_ = key.words;
    weight += input.mark.weight;
    if (input.index) {
      add_block(input, slice.parts[number], has_room);
      ++blocks;
    }
    std::ranges::pop_heap(heap_, std::bind_front(&SliceCutter::comes_later, this));
    heap_.pop_back();
    advance(number, workspace);
  }
  weight_left_ = minus(weight_left_, weight);
  return outcome();
}

Cutter::Outcome SliceCutter::outcome() const {
  Outcome outcome{.passed = std::vector<Run::Place>(has_runs_ ? inputs_.size() : 0)};
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    outcome.most_records += inputs_[i].mark.records_before;
    if (const std::optional<BlockAddress>& last = inputs_[i].last_block) {
      outcome.passed[i] = {last->segment,
                           last->offset + (last->extent.records > 1 ? 0 : last->frame_bytes)};
    }
  }
  return outcome;
}

}  // namespace spillway
