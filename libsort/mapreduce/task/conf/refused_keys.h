// Hadoop's keys that would change a job's result in a way that Spillway does not offer. To ignore
// one would be to give another result than Hadoop's without a word.
//
// A key that only a Java class reads, such as NLineInputFormat's, is not among them: it does
// nothing in Hadoop without that class, whose name is refused.
#pragma once

#include <spillway/job_conf.h>

namespace spillway::mapreduce {

// By either name, whatever its value.
bool is_refused_key(std::string_view key);

// Throws Error (invalid_argument) if one asks for anything but what Spillway does anyway.
void check_refused_keys(const JobConf& conf);

// Their section of docs/parameters.md.
std::string refused_keys_reference();

}  // namespace spillway::mapreduce
