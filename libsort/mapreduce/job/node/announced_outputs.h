// Map outputs as the driver announces them, while the maps are still running. Thread-safe.
#pragma once

#include <spillway/task.h>

#include <condition_variable>
#include <deque>

namespace spillway::mapreduce {

class AnnouncedOutputs final : public MapOutputs {
 public:
  using LossReporter = std::function<void(std::size_t map, const std::string& location)>;

  AnnouncedOutputs(std::size_t maps, LossReporter report_loss)
      : maps_(maps), awaited_(maps), report_loss_(std::move(report_loss)) {}

  // A map that runs again is announced again.
  void announce(std::size_t map, std::string location);
  // Then the task is idle through no fault of its own.
  [[nodiscard]] bool is_waiting() const { return waiters_ > 0; }

  [[nodiscard]] std::size_t size() const override { return maps_.size(); }
  std::optional<std::size_t> take() override;
  std::string locate(std::size_t map) override;
  bool give_back(std::size_t map, const std::string& location) override;
  void cancel() override;

 private:
  struct Map {
    std::string location;
    bool is_awaited = true;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Map> maps_;
  std::size_t awaited_;
  std::deque<std::size_t> ready_;
  bool is_cancelled_ = false;
  std::atomic<int> waiters_ = 0;
  const LossReporter report_loss_;
};

}  // namespace spillway::mapreduce
