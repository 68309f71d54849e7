// An I/O back end that a test can disturb.
#pragma once

#include <atomic>
#include <functional>
#include <random>
#include <vector>

#include "libsort/io/io.h"

namespace spillway::test {

// Carries out requests only when they are reaped, in a shuffled order, and often only in part.
class UnrulyIo final : public Io {
 public:
  // Called on any thread before each request. Returns an errno to fail it with, or 0.
  std::function<int(const IoQueue::Request&)> before = [](const auto&) { return 0; };
  // Called with the bytes that a read has brought.
  std::function<void(const IoQueue::Request&, std::span<char>)> after_read = [](const auto&, auto) {
  };
  bool shortens = false;
  std::uint32_t seed = 1;

  [[nodiscard]] int pending() const { return pending_; }

  std::unique_ptr<IoQueue> open_queue() override { return std::make_unique<Queue>(*this); }

 private:
  class Queue final : public IoQueue {
   public:
    explicit Queue(UnrulyIo& io) : io_(io), random_(io.seed) {}

    void submit(const Request& request) noexcept override {
      requests_.push_back(request);
      ++io_.pending_;
    }

    Completion reap() noexcept override {
      std::swap(requests_[random_() % requests_.size()], requests_.back());
      Request request = requests_.back();
      requests_.pop_back();
      --io_.pending_;
      if (const int error_number = io_.before(request)) return {request.tag, -error_number};
      if (io_.shortens && random_() % 8 == 0) return {request.tag, -EINTR};
      if (io_.shortens) request.size -= random_() % request.size;
      const Completion completion = perform(request);
      if (!request.writes && completion.result > 0) {
        io_.after_read(request, {request.data, static_cast<std::size_t>(completion.result)});
      }
      return completion;
    }

   private:
    UnrulyIo& io_;
    std::vector<Request> requests_;
    std::minstd_rand random_;
  };

  std::atomic<int> pending_ = 0;
};

}  // namespace spillway::test
