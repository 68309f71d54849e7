// Files that are bound and then read on one thread, without a sort.
#pragma once

#include "libsort/query/binder.h"

namespace spillway {

class BoundFiles {
 public:
  // Borrows `paths` and `options`. If those have a join, the paths are its left ones and its right
  // ones.
  BoundFiles(const std::vector<std::string>& paths, const RecordOptions& options,
             const Settings& settings);

  // One of these two, which return the first side. The second reads the files as that one says.
  const Side& bind() { return (sides_ = bind_inputs(options_, inputs_))[0]; }
  const Side& bind_as(Side side) {
    inputs_[0].set_format(side.format);
    return sides_.emplace_back(std::move(side));
  }

  [[nodiscard]] const std::vector<Side>& sides() const { return sides_; }
  [[nodiscard]] const Header& header() const { return inputs_[0].header(); }
  // Calls visit(chunk, path) until that returns false.
  void read(const std::function<bool(const Chunk&, std::string_view path)>& visit,
            std::size_t side = 0);

 private:
  const RecordOptions& options_;
  const WaitObserver unobserved_;
  std::vector<InputFile> files_;
  std::optional<Context> context_;
  std::deque<InputSet> inputs_;
  std::vector<Side> sides_;
};

}  // namespace spillway
