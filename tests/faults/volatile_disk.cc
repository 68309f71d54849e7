#include "tests/faults/volatile_disk.h"

#include <fcntl.h>

#include <fstream>

#include "tests/support/shell.h"

namespace spillway::test {
namespace {

constexpr std::size_t kPageBytes = 4096;

std::string path_of(int fd) { return "/proc/self/fd/" + std::to_string(fd); }

}  // namespace

VolatileDisk::VolatileDisk(std::filesystem::path root, std::uint64_t seed)
    : root_(std::move(root)), random_(seed), root_number_(learn(root_)) {
  sync_tree(root_number_);
}

// 0 if it has just been removed.
ino_t VolatileDisk::learn(const std::string& path) {
  File file = File::open(path, O_RDONLY);
  if (file.fd() < 0) return 0;
  const struct stat status = file.status();
  nodes_.try_emplace(status.st_ino, Node{std::move(file), S_ISDIR(status.st_mode)});
  return status.st_ino;
}

VolatileDisk::Names VolatileDisk::list(const Node& directory) {
  Names names;
  for (const auto& entry : std::filesystem::directory_iterator(path_of(directory.file.fd()))) {
    if (const ino_t number = learn(entry.path())) names[entry.path().filename()] = number;
  }
  return names;
}

void VolatileDisk::note_sync(int fd) {
  Node& node = nodes_.at(learn(path_of(fd)));
  if (node.is_directory) {
    node.synced_names = list(node);
  } else {
    node.synced_bytes = read_file(path_of(fd));
  }
}

void VolatileDisk::sync_tree(ino_t number) {
  note_sync(nodes_.at(number).file.fd());
  for (const auto& [name, child] : nodes_.at(number).synced_names) sync_tree(child);
}

void VolatileDisk::cut_power() { decide(root_number_, root_); }

void VolatileDisk::decide(ino_t number, const std::filesystem::path& path) {
  const Node& node = nodes_.at(number);
  if (node.is_directory) {
    survivors_[path] = std::nullopt;
    const Names now = list(node);
    Names all = node.synced_names;
    all.insert(now.begin(), now.end());
    for (const auto& [name, unused] : all) {
      const Names& chosen = toss() ? now : node.synced_names;
      if (chosen.contains(name)) decide(chosen.at(name), path / name);
    }
    return;
  }
  std::string bytes = read_file(path_of(node.file.fd()));
  std::string old = node.synced_bytes;
  const std::size_t size = toss() ? bytes.size() : old.size();
  bytes.resize(size);
  old.resize(size);
  for (std::size_t page = 0; page < size; page += kPageBytes) {
    if (toss()) old.copy(&bytes[page], kPageBytes, page);
  }
  survivors_[path] = bytes;
}

void VolatileDisk::reboot() const {
  std::filesystem::remove_all(root_);
  for (const auto& [path, bytes] : survivors_) {
    if (bytes) {
      std::ofstream(path, std::ios::binary) << *bytes;
    } else {
      std::filesystem::create_directory(path);
    }
  }
}

}  // namespace spillway::test
