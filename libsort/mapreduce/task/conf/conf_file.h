// Hadoop's XML configuration files.
#pragma once

#include <spillway/job_conf.h>

namespace spillway::mapreduce {

struct ConfFile {
  // In the order written, with those of included files in their places.
  std::vector<std::pair<std::string, JobConf::Property>> properties;
  std::vector<std::string> warnings;
};

// Throws Error, naming the file and the line.
ConfFile read_conf_file(const std::string& path);

// A file that gives every value of `conf`, expanded.
std::string write_conf_file(const JobConf& conf);

}  // namespace spillway::mapreduce
