#include "libsort/mapreduce/job/wire.h"
#include "libsort/base/errors.h"

namespace spillway::mapreduce {
namespace {

// Each type lists its fields once, for both directions.
template <typename Type>
auto fields_of(Type& it) {
  using Plain = std::remove_const_t<Type>;
  if constexpr (std::is_same_v<Plain, Split>) {
    return std::tie(it.path, it.start, it.length);
  } else if constexpr (std::is_same_v<Plain, JobPlan>) {
    return std::tie(it.splits, it.types.key, it.types.value, it.split_points);
  } else if constexpr (std::is_same_v<Plain, Assignment>) {
    return std::tie(it.attempt, it.kind, it.plans, it.task, it.peers, it.maps, it.work_directory,
                    it.splits, it.log_directory, it.map_output, it.map_location, it.settings);
  } else if constexpr (std::is_same_v<Plain, SpillStats>) {
    return std::tie(it.records, it.bytes, it.stored_bytes, it.trigger, it.seconds);
  } else if constexpr (std::is_same_v<Plain, MergeStats>) {
    return std::tie(it.inputs, it.bytes, it.threads, it.runs);
  } else if constexpr (std::is_same_v<Plain, PhaseStats>) {
    return std::tie(it.name, it.seconds, it.cpu_seconds, it.chain_seconds);
  } else if constexpr (std::is_same_v<Plain, StorageStats>) {
    return std::tie(it.direct_input_bytes, it.direct_spill_bytes, it.direct_output_bytes,
                    it.compressed_spill_bytes, it.spill_codec, it.compression_cause,
                    it.ring_requests, it.ring_submissions, it.registered_requests,
                    it.read_latencies.counts, it.write_latencies.counts);
  } else if constexpr (std::is_same_v<Plain, Timeline::Span>) {
    return std::tie(it.activity, it.thread, it.start_seconds, it.end_seconds);
  } else if constexpr (std::is_same_v<Plain, Timeline::Fill>) {
    return std::tie(it.seconds, it.filling, it.used);
  } else if constexpr (std::is_same_v<Plain, Timeline>) {
    return std::tie(it.spans, it.blocked, it.fills, it.threshold);
  } else if constexpr (std::is_same_v<Plain, Report>) {
    return std::tie(it.counters, it.sort.spills, it.sort.merges, it.sort.peak_temp_bytes,
                    it.sort.blocked_seconds, it.sort.phases, it.sort.storage, it.sort.timeline,
                    it.map_location, it.part, it.part_bytes, it.plan);
  } else if constexpr (std::is_same_v<Plain, Failure>) {
    return std::tie(it.reason, it.is_misconfigured, it.is_out_of_space, it.last_words,
                    it.log_directory);
  } else if constexpr (std::is_same_v<Plain, JobConf::Property>) {
    return std::tie(it.value, it.origin, it.layer, it.is_final, it.is_literal);
  } else {
    return std::tie(it.first, it.second);
  }
}

template <typename Type>
constexpr bool kIsField = std::is_scalar_v<Type> || std::is_same_v<Type, std::string>;

}  // namespace

Failure Failure::from(const std::exception& error) {
  const auto* const ours = dynamic_cast<const Error*>(&error);
  if (ours == nullptr) return {error.what()};
  return {.reason = ours->message(kOptionNames),
          .is_misconfigured = ours->code() == ErrorCode::invalid_argument,
          .is_out_of_space = ours->code() == ErrorCode::no_space};
}

template <typename Type>
void put_fields(Message& message, const Type& value) {
  if constexpr (kIsField<Type>) {
    message << value;
  } else if constexpr (requires { value.has_value(); }) {
    message << value.has_value();
    if (value) put_fields(message, *value);
  } else if constexpr (requires { value.size(); }) {
    message << value.size();
    for (const auto& item : value) put_fields(message, item);
  } else {
    std::apply([&](const auto&... fields) { (put_fields(message, fields), ...); },
               fields_of(value));
  }
}

template <typename Type>
void get_fields(Message& message, Type& value) {
  if constexpr (kIsField<Type>) {
    message >> value;
  } else if constexpr (requires { value.has_value(); }) {
    if (message.take<bool>()) get_fields(message, value.emplace());
  } else if constexpr (requires { typename Type::mapped_type; }) {
    for (auto left = message.take<std::size_t>(); left > 0; --left) {
      get_fields(message, value[message.take<std::string>()]);
    }
  } else if constexpr (requires { value.size(); }) {
    for (auto left = message.take<std::size_t>(); left > 0; --left) {
      get_fields(message, value.emplace_back());
    }
  } else {
    std::apply([&](auto&... fields) { (get_fields(message, fields), ...); }, fields_of(value));
  }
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

template void put_fields(Message&, const Assignment&);
template void get_fields(Message&, Assignment&);
template void put_fields(Message&, const Report&);
template void get_fields(Message&, Report&);
template void put_fields(Message&, const Failure&);
template void get_fields(Message&, Failure&);
template void put_fields(Message&, const Environment&);
template void get_fields(Message&, Environment&);

}  // namespace spillway::mapreduce
