#include "libsort/mapreduce/task/reporter.h"

#include "libsort/base/errors.h"

namespace spillway::mapreduce {
namespace {

constexpr std::size_t kMostNameBytes = 256;
constexpr std::size_t kMostStatusBytes = 512;

}  // namespace

Reporter::Reporter(const JobConf& conf, const TaskOptions& options)
    : log_(options.log), most_user_counters_(conf.get_int("mapreduce.job.counters.max")) {
  conf.check();
}

void Reporter::add(std::string_view group, std::string_view name, std::uint64_t amount) {
  const std::lock_guard lock(mutex_);
  groups_[std::string(group)][std::string(name)] += static_cast<std::int64_t>(amount);
}

std::atomic<std::int64_t>& Reporter::user_counter(std::string_view group, std::string_view name) {
  group = group.substr(0, kMostNameBytes);
  name = name.substr(0, kMostNameBytes);
  const std::lock_guard lock(mutex_);
  if (const auto its_group = groups_.find(group); its_group != groups_.end()) {
    const auto counter = its_group->second.find(name);
    if (counter != its_group->second.end()) return counter->second;
  }
  if (++user_counters_ > most_user_counters_) {
    throw Error(ErrorCode::limit, "the counter " + in_quotes(name) + " is over the limit of " +
                                      std::to_string(most_user_counters_) +
                                      " counters; raise mapreduce.job.counters.max");
  }
  return groups_[std::string(group)][std::string(name)];
}

Counters Reporter::counters() const {
  const std::lock_guard lock(mutex_);
  Counters counters;
  for (const auto& [group, members] : groups_) {
    for (const auto& [name, value] : members) counters[group][name] = value;
  }
  return counters;
}

void Reporter::set_status(std::string_view text) {
  tick();
  const std::lock_guard lock(mutex_);
  status_ = text.substr(0, kMostStatusBytes);
}

TaskProgress Reporter::progress() {
  const std::lock_guard lock(mutex_);
  if (is_active_.exchange(false)) ++activity_;
  return {activity_, fraction_, status_};
}

void Reporter::log(std::string_view line) {
  const std::lock_guard lock(log_mutex_);
  if (log_) log_(line);
}

}  // namespace spillway::mapreduce
