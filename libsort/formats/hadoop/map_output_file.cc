#include "libsort/formats/hadoop/map_output_file.h"

#include "libsort/formats/hadoop/ifile.h"

namespace spillway {
namespace {

const Codec& codec_of(const Settings& settings) {
  return find_codec(settings.compress_spills ? settings.spill_codec : "none");
}

int level_of(const Settings& settings) {
  const Codec& codec = codec_of(settings);
  return codec.id == 0 ? 0 : settings.spill_codec_level.value_or(codec.levels.fast);
}

}  // namespace

std::size_t MapOutputFile::memory_bytes(const Settings& settings) {
  return make_encoder(codec_of(settings), {.level = level_of(settings)})->memory_bytes();
}

MapOutputFile::MapOutputFile(Context& context, const std::string& path,
                             const std::string& index_path)
    : context_(context),
      file_(context.workspace(0).blocking_queue(), path),
      index_(context.workspace(0).blocking_queue(), index_path) {}

std::uint64_t MapOutputFile::write(Engine& engine, const Shape& shape) {
  const Settings& settings = context_.plan.settings;
  engine.finish(memory_bytes(settings));

  const PairLayout layout(shape.partitions);
  IFileWriter writer(file_, &index_, codec_of(settings), level_of(settings));
  std::uint32_t partition = 0;
  std::uint64_t records = 0;
  const auto append = [&](std::string_view record) {
    for (; partition < layout.partition(record); ++partition) writer.end_partition();
    writer.append(shape.types, layout.key(record), PairLayout::value(record));
    ++records;
  };
  const std::size_t spills = engine.stats().spills.size();
  Rewriter* const combiner = engine.rules().rewriter;
  if (combiner != nullptr && (spills == 0 || spills >= shape.combine_spills)) {
    MergedRecords merged = engine.records();
    combiner->rewrite(merged, append);
  } else {
    for (std::string_view record; engine.next(record);) append(record);
  }
  engine.end_reading();
  for (; partition < shape.partitions; ++partition) writer.end_partition();
  writer.finish();

  file_.commit_with(index_);
  context_.meter.output_records = records;
  context_.meter.output_bytes = file_.size();
  context_.meter.end_phase();
  return records;
}

}  // namespace spillway
