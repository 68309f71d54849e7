#include "libsort/api/c/boundary.h"

using namespace spillway;
using namespace spillway::c;

// NOLINTNEXTLINE(readability-identifier-naming)
struct spillway_task {
  std::function<void()> work;
};

namespace {

class CallersPool final : public ThreadPool {
 public:
  CallersPool(spillway_submit_fn call, void* user) : submit_(call), user_(user) {}

  void submit(std::function<void()> task) override {
    submit_(user_, new spillway_task{std::move(task)});
  }

 private:
  const spillway_submit_fn submit_;
  void* const user_;
};

class CallersAllocator final : public Allocator {
 public:
  CallersAllocator(const spillway_allocator& calls, void* user) : calls_(calls), user_(user) {}

  void* allocate(std::size_t size) override { return calls_.allocate(user_, size); }
  void deallocate(void* address, std::size_t size) noexcept override {
    calls_.deallocate(user_, address, size);
  }

 private:
  const spillway_allocator calls_;
  void* const user_;
};

class CallersQueue final : public IoQueue {
 public:
  CallersQueue(const spillway_io& calls, void* user) : calls_(calls) {
    if (const int refusal = calls_.open_queue(user, &queue_))
      throw system_failure("cannot open the host's queue", refusal);
  }
  CallersQueue(const CallersQueue&) = delete;
  CallersQueue& operator=(const CallersQueue&) = delete;
  ~CallersQueue() override { calls_.close_queue(queue_); }

  void submit(const Request& request) override {
    const spillway_io_request own{request.writes ? 1 : 0, request.fd,     request.data,
                                  request.size,           request.offset, request.tag};
    if (const int refusal = calls_.submit(queue_, &own))
      throw system_failure("cannot submit to the host's queue", refusal);
  }
  Completion reap() noexcept override {
    Completion completion;
    completion.result = calls_.reap(queue_, &completion.tag);
    return completion;
  }

 private:
  const spillway_io calls_;
  void* queue_ = nullptr;
};

class CallersIo final : public Io {
 public:
  CallersIo(const spillway_io& calls, void* user) : calls_(calls), user_(user) {}

  std::unique_ptr<IoQueue> open_queue() override {
    return std::make_unique<CallersQueue>(calls_, user_);
  }

 private:
  const spillway_io calls_;
  void* const user_;
};

}  // namespace

void spillway_task_run(spillway_task* task) {
  if (task != nullptr) task->work();
  delete task;
}

void spillway_task_free(spillway_task* task) { delete task; }

spillway_status spillway_options_set_pool(spillway_options* options, spillway_submit_fn submit,
                                          void* user, spillway_error** error) {
  return attempt(error, [&] {
    require(submit != nullptr, "the pool's function is null");
    given(options).hooks.pool = std::make_shared<CallersPool>(submit, user);
    options->sorter.host.pool = options->hooks.pool.get();
  });
}

spillway_status spillway_options_set_allocator(spillway_options* options,
                                               const spillway_allocator* allocator, void* user,
                                               spillway_error** error) {
  return attempt(error, [&] {
    require(given(allocator).allocate && allocator->deallocate,
            "a function of the allocator is null");
    given(options).hooks.allocator = std::make_shared<CallersAllocator>(*allocator, user);
    options->sorter.host.allocator = options->hooks.allocator.get();
  });
}

spillway_status spillway_options_set_io(spillway_options* options, const spillway_io* io,
                                        void* user, spillway_error** error) {
  return attempt(error, [&] {
    require(given(io).open_queue && io->submit && io->reap && io->close_queue,
            "a function of the I/O is null");
    given(options).hooks.io = std::make_shared<CallersIo>(*io, user);
    options->sorter.host.io = options->hooks.io.get();
  });
}
