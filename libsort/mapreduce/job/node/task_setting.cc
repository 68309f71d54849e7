#include "libsort/mapreduce/job/node/task_setting.h"

#include "libsort/base/text.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/job/names.h"
#include "libsort/mapreduce/task/conf/task_environment.h"
#include "libsort/mapreduce/task/task_resources.h"

namespace spillway::mapreduce {
namespace {

// Commands get every setting. Plug-ins have the configuration, and these variables too.
constexpr std::string_view kExportedKeys[] = {
    "mapreduce.job.id",          "mapreduce.job.jar",         "mapreduce.job.local.dir",
    "mapreduce.task.id",         "mapreduce.task.attempt.id", "mapreduce.task.ismap",
    "mapreduce.task.partition",  "mapreduce.task.output.dir", "mapreduce.map.input.file",
    "mapreduce.map.input.start", "mapreduce.map.input.length"};

std::string with_task_id(std::string text, const std::string& attempt) {
  constexpr std::string_view kMark = "@taskid@";
  for (std::size_t at = 0; (at = text.find(kMark, at)) != text.npos;)
    text.replace(at, kMark.size(), attempt);
  return text;
}

}  // namespace

JobConf task_conf(JobConf job, const Assignment& assignment) {
  for (const auto& [key, value] : assignment.settings) impose(job, key, value);
  impose(job, "mapreduce.task.attempt.id", assignment.attempt);
  impose(job, "mapreduce.task.id", task_of(assignment.attempt));
  impose(job, "mapreduce.task.ismap", assignment.kind == TaskKind::map ? "true" : "false");
  impose(job, "mapreduce.task.partition", std::to_string(assignment.task));
  impose(job, "mapreduce.task.output.dir", assignment.work_directory);
  impose(job, kHasVariablesKey, "true");
  if (!assignment.splits.empty()) {
    const Split& split = assignment.splits[0];
    impose(job, "mapreduce.map.input.file", split.path);
    impose(job, "mapreduce.map.input.start", std::to_string(split.start));
    impose(job, "mapreduce.map.input.length", std::to_string(split.length));
  }
  for (const std::string& key :
       {std::string("mapred.child.java.opts"), key_for(assignment.kind, "java.opts")}) {
    if (job.is_set(key))
      replace_settings(job, {{key, with_task_id(*job.get(key), assignment.attempt)}});
  }
  return job;
}

Environment task_variables(const JobConf& task, TaskKind kind, const std::string& working_directory,
                           const Environment& inherited) {
  Environment variables = {{"PWD", working_directory}};
  for (const std::string_view key : kExportedKeys)
    export_setting(task, std::string(key), variables);
  for (const auto& [name, value] : configured_variables(task, kind, inherited))
    variables[name] = value;

  const Environment& own = variables.contains("PATH") ? variables : inherited;
  if (own.contains("PATH")) variables["PATH"] = own.at("PATH") + ":" + working_directory;

  std::string path = working_directory;
  for (const std::string& option : java_options(task, kind)) {
    if (std::string_view more = option; consume(more, "-Djava.library.path="))
      path.append(":").append(more);
  }
  const Environment& before = variables.contains("LD_LIBRARY_PATH") ? variables : inherited;
  if (before.contains("LD_LIBRARY_PATH")) path += ":" + before.at("LD_LIBRARY_PATH");
  variables["LD_LIBRARY_PATH"] = path;
  return variables;
}

}  // namespace spillway::mapreduce
