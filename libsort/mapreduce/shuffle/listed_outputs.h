// Map outputs that all exist already, and stay where they are.
#pragma once

#include <spillway/task.h>

namespace spillway::mapreduce {

class ListedOutputs final : public MapOutputs {
 public:
  // Throws Error (invalid_argument) for a URL that cannot serve.
  ListedOutputs(const std::vector<std::string>& locations, std::uint32_t partition,
                bool has_secret);

  [[nodiscard]] std::size_t size() const override { return locations_.size(); }
  std::optional<std::size_t> take() override {
    const std::size_t map = next_++;
    return map < size() ? std::optional(map) : std::nullopt;
  }
  std::string locate(std::size_t map) override { return locations_[map]; }
  bool give_back(std::size_t /*map*/, const std::string& /*location*/) override { return false; }
  void cancel() override { next_ = size(); }

 private:
  std::vector<std::string> locations_;
  std::atomic<std::size_t> next_ = 0;
};

}  // namespace spillway::mapreduce
