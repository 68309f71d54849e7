// A sort or a map task, with samples in place of its inputs.
#pragma once

#include "libsort/mapreduce/task/input_formats.h"
#include "libsort/query/sort_request.h"
#include "libsort/tune/sample.h"

namespace spillway::tune {

struct SampledSort {
  // The sides of a join, and the first files of a merge, get a sample each.
  SampledSort(SortRequest whole, std::size_t buffer_bytes, std::size_t most_bytes);

  SortRequest request;
  std::vector<Sample> samples;
  // Of all those, as in a Sample.
  std::uint64_t bytes = 0;
  std::uint64_t total_bytes = 0;
  double decoding_seconds = 0;
};

struct MapSample {
  std::optional<Sample> text;
  std::vector<mapreduce::Split> splits;
  std::uint64_t bytes = 0;
  std::uint64_t total_bytes = 0;
};

MapSample sample_for_map(const mapreduce::TaskScope& scope,
                         const std::vector<mapreduce::Split>& files, std::string_view format);

}  // namespace spillway::tune
