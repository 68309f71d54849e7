#include "libsort/mapreduce/job/wire.h"

#include "libsort/base/errors.h"
#include "libsort/mapreduce/job/fields.h"

namespace spillway::mapreduce {

auto fields_of(Wire /*tag*/, Is<Split> auto& it) { return std::tie(it.path, it.start, it.length); }
auto fields_of(Wire /*tag*/, Is<JobPlan> auto& it) {
  return std::tie(it.splits, it.reduces, it.types.key, it.types.value, it.split_points);
}
auto fields_of(Wire /*tag*/, Is<Assignment> auto& it) {
  return std::tie(it.attempt, it.kind, it.plans, it.task, it.peers, it.maps, it.reduces,
                  it.work_directory, it.splits, it.order, it.log_directory, it.map_output,
                  it.map_location, it.settings, it.node_memory_bytes);
}
auto fields_of(Wire /*tag*/, Is<SpillStats> auto& it) {
  return std::tie(it.records, it.bytes, it.stored_bytes, it.trigger, it.seconds);
}
auto fields_of(Wire /*tag*/, Is<MergeStats> auto& it) {
  return std::tie(it.inputs, it.bytes, it.threads, it.runs);
}
auto fields_of(Wire /*tag*/, Is<PhaseStats> auto& it) {
  return std::tie(it.name, it.seconds, it.cpu_seconds, it.chain_seconds);
}
auto fields_of(Wire /*tag*/, Is<StorageStats> auto& it) {
  return std::tie(it.direct_input_bytes, it.direct_spill_bytes, it.direct_output_bytes,
                  it.compressed_spill_bytes, it.spill_codec, it.compression_cause, it.ring_requests,
                  it.ring_submissions, it.registered_requests, it.read_latencies.counts,
                  it.write_latencies.counts);
}
auto fields_of(Wire /*tag*/, Is<Timeline::Span> auto& it) {
  return std::tie(it.activity, it.thread, it.start_seconds, it.end_seconds);
}
auto fields_of(Wire /*tag*/, Is<Timeline::Fill> auto& it) {
  return std::tie(it.seconds, it.filling, it.used);
}
auto fields_of(Wire /*tag*/, Is<Timeline> auto& it) {
  return std::tie(it.spans, it.blocked, it.fills, it.threshold);
}
auto fields_of(Wire /*tag*/, Is<Report> auto& it) {
  return std::tie(it.counters, it.sort.spills, it.sort.merges, it.sort.peak_temp_bytes,
                  it.sort.blocked_seconds, it.sort.phases, it.sort.storage, it.sort.timeline,
                  it.sort.settings, it.map_location, it.part, it.part_bytes, it.plan, it.answer);
}
auto fields_of(Wire /*tag*/, Is<Failure> auto& it) {
  return std::tie(it.reason, it.code, it.last_words, it.log_directory);
}
auto fields_of(Wire /*tag*/, Is<JobConf::Property> auto& it) {
  return std::tie(it.value, it.origin, it.layer, it.is_final, it.is_literal);
}

Failure Failure::from(const std::exception& error) {
  const auto* const ours = dynamic_cast<const Error*>(&error);
  if (ours == nullptr) return {error.what()};
  return {ours->message(kOptionNames), ours->code()};
}

template <Composite Type>
Message& operator<<(Message& message, const Type& value) {
  put_fields(message, value);
  return message;
}

template <Composite Type>
Message& operator>>(Message& message, Type& value) {
  get_fields(message, value);
  return message;
}

Message& operator<<(Message& message, const JobConf& conf) {
  put_fields(message, conf.properties());
  return message;
}

Message& operator>>(Message& message, JobConf& conf) {
  std::map<std::string, JobConf::Property> properties;
  get_fields(message, properties);
  conf = {};
  for (const auto& [key, property] : properties) conf.define(key, property);
  return message;
}

template Message& operator<<(Message&, const Assignment&);
template Message& operator>>(Message&, Assignment&);
template Message& operator<<(Message&, const Report&);
template Message& operator>>(Message&, Report&);
template Message& operator<<(Message&, const Failure&);
template Message& operator>>(Message&, Failure&);
template Message& operator<<(Message&, const Environment&);
template Message& operator>>(Message&, Environment&);

}  // namespace spillway::mapreduce
