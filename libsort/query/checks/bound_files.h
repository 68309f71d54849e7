// Files that are bound and then read on one thread, without a sort.
#pragma once

#include "libsort/query/binder.h"

namespace spillway {

class BoundFiles {
 public:
  // Borrows `paths` and `options`.
  BoundFiles(const std::vector<std::string>& paths, const RecordOptions& options,
             const Settings& settings);

  // One of these two, which return the side. The second reads the files as that one says.
  const Side& bind() { return side_ = std::move(bind_inputs(options_, inputs_)[0]); }
  const Side& bind_as(Side side) {
    inputs_[0].set_format(side.format);
    return side_ = std::move(side);
  }
  [[nodiscard]] const Header& header() const { return inputs_[0].header(); }

  // Calls visit(chunk, path) until that returns false.
  void read(const std::function<bool(const Chunk&, std::string_view path)>& visit);

 private:
  const RecordOptions& options_;
  const WaitObserver unobserved_;
  std::vector<InputFile> files_;
  std::optional<Context> context_;
  std::deque<InputSet> inputs_;
  Side side_;
};

}  // namespace spillway
