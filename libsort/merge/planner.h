// Chooses which runs to merge when there are more than one merge may take.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace spillway {

// The numbers of the runs that one merge takes, in input order. The runs given are numbered from 0,
// and the result of each step takes the next number.
using MergeStep = std::vector<std::size_t>;

// Returns the steps that move the fewest bytes, each with at most `factor` inputs. The last step
// yields the output. If `stable`, a step takes only runs that are neighbours in the input.
//
// Without `stable` this is Huffman's tree, which is optimal. With it, the plan is optimal for up to
// 64 runs. More are first brought down in whole passes, which is optimal when they are of one size,
// as spills are.
std::vector<MergeStep> plan_merges(std::span<const std::uint64_t> run_bytes, std::size_t factor,
                                   bool stable);

}  // namespace spillway
