#include "libsort/mapreduce/task/conf/refused_keys.h"

#include "libsort/base/text.h"
#include "libsort/mapreduce/task/conf/parameters.h"

namespace spillway::mapreduce {
namespace {

struct RefusedKeys {
  std::string_view names;     // Between spaces.
  std::string_view harmless;  // Values, between spaces. A class goes without its package.
  std::string_view remedy;
};

constexpr RefusedKeys kRefusedKeys[] = {
    {"stream.map.input stream.map.output stream.reduce.input stream.reduce.output", "text",
     "commands read and write lines of text, so use a plug-in for binary records"},
    {"stream.map.input.writer.class stream.reduce.input.writer.class", "TextInputWriter",
     "commands read lines of text, so use a plug-in for binary records"},
    {"stream.map.output.reader.class stream.reduce.output.reader.class", "TextOutputReader",
     "commands write lines of text, so use a plug-in for binary records"},
    {"stream.io.identifier.resolver.class", "IdentifierResolver",
     "commands read and write lines of text, so use a plug-in for binary records"},
    {"stream.recordreader.class", "", "read the records with a plug-in's input format"},
    {"mapreduce.input.pathFilter.class mapred.input.pathFilter.class", "",
     "choose the input files with a pattern"},
    {"mapreduce.input.multipleinputs.dir.formats mapred.input.dir.formats "
     "mapreduce.input.multipleinputs.dir.mappers mapred.input.dir.mappers",
     "", "a job has one input format and one mapper, which can look at mapreduce.map.input.file"},
    {"mapred.map.runner.class", "MapRunner PipeMapRunner", "put that code in the mapper"},
    {"mapreduce.job.combiner.group.comparator.class", "",
     "a combiner's groups are the keys that sort equal, so group in the reducer"},
    {"mapreduce.map.skip.maxrecords mapred.skip.map.max.skip.records "
     "mapreduce.reduce.skip.maxgroups mapred.skip.reduce.max.skip.groups",
     "0", "bad records are never skipped, so have the mapper or the reducer pass over them"},
    {"io.skip.checksum.errors", "false", "damaged records are never skipped"},
    {"mapred.output.committer.class", "FileOutputCommitter DirectFileOutputCommitter",
     "a committer of your own is a C++ class, given to run_job()"},
    {"mapreduce.job.working.dir mapred.working.dir", "",
     "relative paths start at the current directory, so change to that one"},
};

bool is_harmless(const RefusedKeys& keys, std::string_view value) {
  if (value.empty()) return true;
  if (keys.harmless.empty()) return false;
  if (value.starts_with("org.apache.hadoop.")) value.remove_prefix(value.rfind('.') + 1);
  const std::vector<std::string_view> harmless = split(keys.harmless, ' ');
  return std::any_of(harmless.begin(), harmless.end(),
                     [&](std::string_view it) { return equal_ignoring_case(it, value); });
}

std::string as_code_list(std::string_view words, std::string_view separator) {
  std::string list;
  for (const std::string_view word : split(words, ' ')) {
    if (!word.empty())
      list.append(list.empty() ? "" : separator).append("`").append(word).append("`");
  }
  return list;
}

}  // namespace

bool is_refused_key(std::string_view key) {
  return std::any_of(std::begin(kRefusedKeys), std::end(kRefusedKeys),
                     [&](const RefusedKeys& keys) {
                       const std::vector<std::string_view> names = split(keys.names, ' ');
                       return std::find(names.begin(), names.end(), key) != names.end();
                     });
}

void check_refused_keys(const JobConf& conf) {
  for (const RefusedKeys& keys : kRefusedKeys) {
    for (const std::string_view name : split(keys.names, ' ')) {
      if (is_harmless(keys, get_trimmed(conf, name))) continue;
      throw conf.bad_value(name, "that is not supported: " + std::string(keys.remedy));
    }
  }
}

std::string refused_keys_reference() {
  std::string section =
      "\n## Refused\n\n"
      "In Hadoop, these keys change a job's result in ways that Spillway does not offer. Setting\n"
      "one is an error, unless it is to a value that is shown here.\n\n";
  for (const RefusedKeys& keys : kRefusedKeys) {
    section.append("- ").append(as_code_list(keys.names, ", "));
    if (!keys.harmless.empty()) {
      section.append(" (may be ").append(as_code_list(keys.harmless, " or ")).append(")");
    }
    section.append(": ").append(keys.remedy).append(".\n");
  }
  return section;
}

}  // namespace spillway::mapreduce
