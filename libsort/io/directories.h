// Directories, and whole trees of them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace spillway {

// Absolute and without links, or as it is if it cannot be resolved.
std::string real_path(const std::string& path);

// As mkdir -p. Throws Error.
void make_directories(const std::filesystem::path& path);

// The names in it. Unlike std::filesystem's iterators, it survives running out of memory.
std::vector<std::string> list_directory(const std::string& path);

bool is_directory(const std::string& path);

// What the tree at `path` holds, in the order of the names. It follows links. Names that begin with
// _ or . are no part of a data set, as Hadoop has it, and such a directory is not entered.
struct DataSetListing {
  std::vector<std::string> files;
  std::vector<std::string> hidden;
};
DataSetListing list_data_set(const std::string& path);

// Makes the names in it survive a power cut. Does nothing if it may not be opened.
void sync_directory(const std::string& path);

// Leaves the owner the right to read and to run all in the tree, and nothing else. Follows no link.
void make_read_only(const std::filesystem::path& path);

// As rm -rf, also where directories are read-only. What cannot be removed stays.
void remove_tree(const std::filesystem::path& path) noexcept;

}  // namespace spillway
