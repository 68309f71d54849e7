// Hadoop's ids: job_T_0001, task_T_0001_m_000007 and attempt_T_0001_m_000007_0.
#pragma once

#include <unistd.h>

#include <chrono>
#include <string>

namespace spillway::mapreduce {

inline std::string zero_padded(std::uint64_t number, std::size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

// The time in microseconds and the process's id, since there is no tracker to count jobs.
inline std::string new_job_name() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return "job_" + std::to_string(now / std::chrono::microseconds(1)) + "_" +
         zero_padded(getpid() % 10'000, 4);
}

inline std::string attempt_name(const std::string& job, char kind, std::size_t task,
                                std::size_t number) {
  return "attempt" + job.substr(job.find('_')) + '_' + kind + '_' + zero_padded(task, 6) + '_' +
         std::to_string(number);
}

inline std::string task_of(const std::string& attempt) {
  const std::size_t begin = attempt.find('_');
  return "task" + attempt.substr(begin, attempt.rfind('_') - begin);
}

}  // namespace spillway::mapreduce
