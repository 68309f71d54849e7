// What a running task tells the outside: counters, status, signs of life and its log. Thread-safe.
#pragma once

#include <spillway/task.h>

#include <mutex>

namespace spillway::mapreduce {

constexpr std::string_view kTaskCounters = "org.apache.hadoop.mapreduce.TaskCounter";
constexpr std::string_view kJobCounters = "org.apache.hadoop.mapreduce.JobCounter";
constexpr std::string_view kFileSystemCounters = "org.apache.hadoop.mapreduce.FileSystemCounter";
constexpr std::string_view kInputCounters =
    "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter";
constexpr std::string_view kOutputCounters =
    "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter";
constexpr std::string_view kShuffleErrors = "Shuffle Errors";

class Reporter {
 public:
  // Checks `conf`.
  Reporter(const JobConf& conf, const TaskOptions& options);

  void add(std::string_view group, std::string_view name, std::uint64_t amount);
  // Throws Error (limit) past mapreduce.job.counters.max.
  std::atomic<std::int64_t>& user_counter(std::string_view group, std::string_view name);
  [[nodiscard]] Counters counters() const;

  // Cheap enough for every record: threads share the flag's cache line until somebody asks.
  void tick() {
    if (!is_active_.load(std::memory_order_relaxed)) is_active_ = true;
  }
  void set_fraction(double fraction) { fraction_.store(fraction, std::memory_order_relaxed); }
  void set_status(std::string_view text);
  TaskProgress progress();

  void log(std::string_view line);

 private:
  using Group = std::map<std::string, std::atomic<std::int64_t>, std::less<>>;

  const std::function<void(std::string_view)> log_;
  const std::int64_t most_user_counters_;
  std::atomic<bool> is_active_ = true;
  std::atomic<double> fraction_ = 0;

  std::mutex log_mutex_;
  mutable std::mutex mutex_;  // Guards the rest.
  std::map<std::string, Group, std::less<>> groups_;
  std::int64_t user_counters_ = 0;
  std::uint64_t activity_ = 0;
  std::string status_;
};

}  // namespace spillway::mapreduce
