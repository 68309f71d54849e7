#pragma once

#include <cstdint>
#include <filesystem>

namespace spillway::mapreduce {

// Unpacks a tar, zip or jar file, compressed or not, into a new directory, and takes its size from
// `left_bytes`. An entry that would land outside, by its name or through a link, is an Error.
// It changes the current directory meanwhile, so no other thread may be running.
void unpack_archive(const std::string& path, const std::filesystem::path& directory,
                    std::uint64_t& left_bytes);

// Throws Error (limit) if the cache has too few left.
void take_cache_bytes(const std::string& path, std::uint64_t bytes, std::uint64_t& left_bytes);

}  // namespace spillway::mapreduce
