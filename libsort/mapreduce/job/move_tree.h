// Moves the files of a task into the job's output, on any file system.
#pragma once

#include <filesystem>

namespace spillway::mapreduce {

// Moves all that is in `from` into `to`, and joins the directories that both have. Where the file
// system cannot rename, as in a mounted object store, files are copied, so a failure may leave part
// of one in `to`. Throws Error, with the code user_code if a file is in both.
void move_contents(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace spillway::mapreduce
