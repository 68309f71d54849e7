#include "libsort/tune/sampled_work.h"

namespace spillway::tune {

using namespace mapreduce;

SampledSort::SampledSort(SortRequest whole, std::size_t buffer_bytes, std::size_t most_bytes)
    : request(std::move(whole)) {
  constexpr std::size_t kMostMergedFiles = 16;
  const std::vector<InputFile> files = survey(request.inputs, request.records);
  if (request.records.result.join || request.merges()) {
    const std::span some = std::span(files).first(std::min(files.size(), kMostMergedFiles));
    double stored_bytes = 1;
    for (const InputFile& file : some)
      stored_bytes += static_cast<double>(file.size_bytes.value_or(0));
    for (const InputFile& file : some) {
      const double share = static_cast<double>(file.size_bytes.value_or(0)) / stored_bytes;
      samples.push_back(take_sample(
          {file}, request.records, 0,
          std::max(static_cast<std::size_t>(share * static_cast<double>(most_bytes)), 64 * kKiB)));
    }
  } else {
    samples.push_back(take_sample(files, request.records, buffer_bytes, most_bytes));
  }
  request.inputs.clear();
  for (const Sample& sample : samples) {
    request.inputs.push_back(sample.path());
    bytes += sample.bytes;
    total_bytes += sample.total_bytes;
    decoding_seconds += sample.decoding_seconds;
  }
  request.records.codec = nullptr;
  request.resume_directory.reset();
}

// Formats that are not text can only be sampled by their own splits.
MapSample sample_for_map(const TaskScope& scope, const std::vector<Split>& files,
                         std::string_view format) {
  MapSample sample;
  if (format == "text" || format == "keyvalue" || format == "fixed") {
    RecordOptions options{.codec_by_extension = true};
    if (format == "fixed")
      options.record_bytes = scope.conf.get_int("fixedlengthinputformat.record.length");
    std::vector<std::string> paths;
    paths.reserve(files.size());
    for (const Split& file : files) paths.push_back(file.path);
    const Sample& text = sample.text.emplace(take_sample(survey(paths, options), options));
    sample.splits = {{text.path()}};
    sample.bytes = text.bytes;
    sample.total_bytes = text.total_bytes;
    return sample;
  }
  for (const Split& file : files) {
    sample.total_bytes += file.length;
    if (sample.bytes >= kSampleBytes) continue;
    const bool is_cut = splitting_of(scope, file.path) != Splitting::none;
    sample.splits.push_back(
        {file.path, 0, is_cut ? std::min(file.length, kSampleBytes) : file.length});
    sample.bytes += sample.splits.back().length;
  }
  return sample;
}

}  // namespace spillway::tune
