#include <algorithm>
#include <vector>

#include "libsort/task/parameters.h"

namespace spillway::mapreduce {
namespace {

using Kind = Domain::Kind;

constexpr double kAny = INT32_MAX;
constexpr Domain kFlag{Kind::flag};
constexpr Domain kByte{Kind::byte};
constexpr Domain kType{Kind::type};
constexpr Domain kAnyText{Kind::text, "any text"};
constexpr Domain kPath{Kind::text, "a path"};
constexpr Domain kUserCode{Kind::text, "builtin:NAME, plugin:NAME or a shell command"};
constexpr Domain kComparator{Kind::text, "keyfield, reverse or plugin:NAME"};
constexpr Domain kKeyFields{Kind::text, "options such as -k1,1 -k2,2nr"};
constexpr Domain kJavaOptions{Kind::text, "options such as -Xmx512m"};

constexpr Domain integer(double least, double most = kAny) {
  return {Kind::integer, "", least, most};
}
constexpr Domain fraction(double least = 0) { return {Kind::fraction, "", least, 1}; }

constexpr Parameter kUserCodeParameters[] = {
    {"mapreduce.job.map.class", "mapred.mapper.class", kUserCode, "builtin:identity",
     "The mapper. The built-in ones are identity, lines, words and inverse."},
    {"mapreduce.job.combine.class", "mapred.combiner.class", kUserCode, "",
     "The combiner. Any reducer will do that emits the types that it takes."},
    {"mapreduce.job.reduce.class", "mapred.reducer.class", kUserCode, "builtin:identity",
     "The reducer. The built-in ones are identity, first, count, sum, min, max and aggregate."},
    {"mapreduce.job.jar", "mapred.jar", kPath, "", "The plug-in: a shared library."},
    {"mapreduce.job.reduces", "mapred.reduce.tasks", integer(0, 1'000'000), "1",
     "The number of partitions. With 0, a map task writes the output format, unsorted."},
    {"mapreduce.map.output.key.class", "mapred.mapoutput.key.class", kType, "",
     "The type of the mapper's keys. Unset: what the mapper declares, else what the combiner or "
     "the reducer takes, else text."},
    {"mapreduce.map.output.value.class", "mapred.mapoutput.value.class", kType, "",
     "The type of its values, likewise."},
    {"mapreduce.job.output.key.class", "mapred.output.key.class", kType, "",
     "The type of the reducer's keys. Unset: what the reducer declares, else what it takes."},
    {"mapreduce.job.output.value.class", "mapred.output.value.class", kType, "",
     "The type of its values, likewise."},
    {"mapreduce.job.counters.max", "mapreduce.job.counters.limit", integer(0, 1'000'000), "120",
     "Most counters that user code may make in a task."},
};

constexpr Parameter kOrderParameters[] = {
    {"mapreduce.job.partitioner.class",
     "mapred.partitioner.class",
     {Kind::text, "hash, keyfield, totalorder or plugin:NAME"},
     "hash",
     "The partitioner."},
    {"mapreduce.job.output.key.comparator.class", "mapred.output.key.comparator.class", kComparator,
     "", "The order of keys. Unset: the one that a plug-in gives their type, else the type's own."},
    {"mapreduce.job.output.group.comparator.class", "mapred.output.value.groupfn.class",
     kComparator, "",
     "Which neighbours the reducer gets as one group. Unset: those that sort equal."},
    {"mapreduce.partition.keycomparator.options", "mapred.text.key.comparator.options", kKeyFields,
     "", "The keys of the keyfield comparator, as spillway sort takes them."},
    {"spillway.group.keycomparator.options", "", kKeyFields, "",
     "The same for a keyfield grouping comparator. Unset: the sort's."},
    {"mapreduce.partition.keypartitioner.options", "mapred.text.key.partitioner.options",
     kKeyFields, "", "The fields that the keyfield partitioner hashes."},
    {"num.key.fields.for.partition", "", integer(0), "0",
     "N means -k1,N for that partitioner, and beats its options."},
    {"mapreduce.map.output.key.field.separator", "map.output.key.field.separator", kByte, "\t",
     "What parts the fields of a key."},
    {"mapreduce.totalorderpartitioner.path", "total.order.partitioner.path", kPath,
     "_partition.lst",
     "A SequenceFile of the keys at which the totalorder partitioner starts each partition but "
     "the first."},
};

constexpr Parameter kFormatParameters[] = {
    {"mapreduce.job.inputformat.class",
     "mapred.input.format.class",
     {Kind::text, "auto, text, keyvalue, fixed, sequencefile or plugin:NAME"},
     "auto",
     "auto recognises a SequenceFile. Other files are keyvalue for the identity and inverse "
     "mappers, and text for the rest."},
    {"mapreduce.input.keyvaluelinerecordreader.key.value.separator",
     "key.value.separator.in.input.line", kByte, "\t", "Where keyvalue cuts a line."},
    {"textinputformat.record.delimiter", "", kByte, "",
     "What ends a line. Unset: LF, CRLF or a lone CR."},
    {"fixedlengthinputformat.record.length", "", integer(1), "", "The bytes in a fixed record."},
    {"spillway.input.fixed.key.length", "", integer(0), "0",
     "The first so many of them are the key. With 0 the key is the record's offset."},
    {"mapreduce.job.outputformat.class",
     "mapred.output.format.class",
     {Kind::text, "text, fixed, sequencefile or plugin:NAME"},
     "text",
     "fixed writes each key and value with nothing between or after them."},
    {"mapreduce.output.textoutputformat.separator", "mapred.textoutputformat.separator", kAnyText,
     "\t", "What text puts between a key and its value."},
    {"mapreduce.output.fileoutputformat.compress", "mapred.output.compress", kFlag, "false",
     "Compress the output. Unset, the extension of a task's output decides."},
    {"mapreduce.output.fileoutputformat.compress.codec",
     "mapred.output.compression.codec",
     {Kind::codec},
     "deflate",
     "The codec for that. Unset, the extension's comes first."},
    {"mapreduce.output.fileoutputformat.compress.type",
     "mapred.output.compression.type",
     {Kind::choice, "NONE RECORD BLOCK"},
     "RECORD",
     "What a SequenceFile compresses at a time."},
    {"io.seqfile.compress.blocksize", "", integer(1, 1 << 30), "1000000",
     "The bytes of keys and values in a BLOCK."},
};

constexpr Parameter kResourceParameters[] = {
    {"mapreduce.map.memory.mb", "mapred.job.map.memory.mb", integer(-1, 1 << 24), "-1",
     "A map task's memory in MiB, for the whole process. -1 is 1024, or what io.sort.mb needs."},
    {"mapreduce.reduce.memory.mb", "mapred.job.reduce.memory.mb", integer(-1, 1 << 24), "-1",
     "A reduce task's. -1 is 1024."},
    {"mapred.child.java.opts", "", kJavaOptions, "",
     "Its -Xmx sets a task's memory, and beats the two above."},
    {"mapreduce.map.java.opts", "mapred.map.child.java.opts", kJavaOptions, "",
     "Replaces that for map tasks."},
    {"mapreduce.reduce.java.opts", "mapred.reduce.child.java.opts", kJavaOptions, "",
     "Replaces that for reduce tasks."},
    {"spillway.task.threads", "", integer(0, 256), "0",
     "Threads that sort and merge in one task. 0 is one for each core."},
    {"mapreduce.cluster.local.dir",
     "mapred.local.dir",
     {Kind::text, "paths, between commas"},
     "",
     "Where temporary files go, in turn. Unset: TMPDIR, else /tmp, or /var/tmp when /tmp is in "
     "RAM."},
    {"mapreduce.task.timeout", "mapred.task.timeout", integer(0), "600000",
     "Milliseconds for which user code may neither read, write nor report. 0 is for ever."},
};

constexpr Parameter kMapParameters[] = {
    {"spillway.map.repeats.mb", "", integer(0, 1024), "",
     "Size in MiB of a table in which builtin:sum, min or max combines identical short records "
     "before they enter the buffer. Unset: 8 for a split of 1 MiB or more, but 0 if io.sort.mb or "
     "the task's memory is set, so that spills then follow Hadoop's accounting."},
    {"mapreduce.map.combine.minspills", "min.num.spills.for.combine", integer(0), "3",
     "With at least so many spills, their last merge runs the combiner again."},
};

constexpr Parameter kShuffleParameters[] = {
    {"mapreduce.reduce.shuffle.parallelcopies", "mapred.reduce.parallel.copies", integer(1, 1000),
     "5", "Map outputs that are fetched at one time. The task's memory may lower it."},
    {"mapreduce.reduce.memory.totalbytes", "mapred.job.reduce.total.mem.bytes", integer(1, 1e15),
     "", "A reduce task's memory in bytes. It beats the other ways to set that."},
    {"mapreduce.reduce.shuffle.input.buffer.percent", "mapred.job.shuffle.input.buffer.percent",
     fraction(), "0.70", "The share of the task's memory that holds map outputs."},
    {"mapreduce.reduce.shuffle.memory.limit.percent", "", fraction(), "0.25",
     "An output that is larger than this share of that goes straight to disk."},
    {"mapreduce.reduce.shuffle.merge.percent", "mapred.job.shuffle.merge.percent", fraction(),
     "0.66",
     "When the outputs fill this share of it, they are merged to disk, through the combiner."},
    {"mapreduce.reduce.merge.inmem.threshold", "mapred.inmem.merge.threshold", integer(0), "1000",
     "So many outputs in memory start that merge too. 0 turns this off."},
    {"mapreduce.reduce.input.buffer.percent", "mapred.job.reduce.input.buffer.percent", fraction(),
     "0.0", "The share of the shuffle's memory that may stay filled while the reducer runs."},
    {"mapreduce.reduce.shuffle.connect.timeout", "mapred.shuffle.connect.timeout", integer(1),
     "180000", "Milliseconds to wait for a connection."},
    {"mapreduce.reduce.shuffle.read.timeout", "mapred.shuffle.read.timeout", integer(1), "180000",
     "Milliseconds for which a transfer may stand still. A server drops such a client too."},
    {"mapreduce.reduce.shuffle.maxfetchfailures", "", integer(1, 1000), "6",
     "Tries for one map's output, before it counts as lost."},
    {"mapreduce.reduce.shuffle.fetch.retry.interval-ms", "", integer(0), "200",
     "Milliseconds before the second try. Each later wait is twice as long."},
    {"mapreduce.reduce.shuffle.retry-delay.max.ms", "", integer(0), "60000",
     "The longest of those waits."},
    {"mapreduce.shuffle.port", "", integer(0, 65535), "13562",
     "The port of spillway serve. 0 takes any that is free."},
    {"mapreduce.shuffle.max.connections", "", integer(0, 1000), "0",
     "Transfers that a server runs at one time. Further clients are told to come back. 0 is as "
     "many as it has connections."},
};

constexpr Parameter kStreamingParameters[] = {
    {"stream.map.input.field.separator", "", kAnyText, "\t",
     "What a mapper command reads between a key and its value."},
    {"stream.map.input.ignoreKey", "", kFlag, "",
     "Give it only the values. Unset: true for the text input format."},
    {"stream.map.output.field.separator", "", kAnyText, "\t",
     "What parts the fields of the lines that it writes."},
    {"stream.num.map.output.key.fields", "", integer(1), "1", "So many of them are the key."},
    {"stream.reduce.input.field.separator", "", kAnyText, "\t",
     "The same for a reducer or a combiner."},
    {"stream.reduce.output.field.separator", "", kAnyText, "\t",
     "The same for a reducer. A combiner's lines are read as the mapper's are."},
    {"stream.num.reduce.output.key.fields", "", integer(1), "1", "The same for a reducer."},
    {"stream.non.zero.exit.is.failure", "", kFlag, "true",
     "A command that does not exit with 0 fails the task."},
    {"spillway.stream.unread.input.is.failure", "", kFlag, "true",
     "So does one that ends without reading all of its input."},
    {"stream.stderr.reporter.prefix", "", kAnyText,
     "reporter:", "Starts the lines of standard error that are counters and status."},
    {"stream.jobconf.truncate.limit", "", integer(-1), "-1",
     "Settings are cut to so many bytes in a command's environment. -1 cuts only what the kernel "
     "would refuse."},
};

constexpr std::string_view kSetPerTask = "";

constexpr Parameter kPerTaskParameters[] = {
    {"mapreduce.task.ismap", "mapred.task.is.map", kFlag, kSetPerTask, "Whether it is a map task."},
    {"mapreduce.task.partition", "mapred.task.partition", integer(0), kSetPerTask,
     "Its number among the maps or the reduces."},
    {"mapreduce.map.input.file", "map.input.file", kPath, kSetPerTask, "The file of its split."},
    {"mapreduce.map.input.start", "map.input.start", integer(0, 9e18), kSetPerTask,
     "Where the split starts."},
    {"mapreduce.map.input.length", "map.input.length", integer(0, 9e18), kSetPerTask,
     "The split's bytes."},
};

// Where a task differs from a sort, which fits these to its input and its memory.
constexpr Parameter kEngineInTasks[] = {
    {.name = "mapreduce.task.io.sort.mb",
     .default_value = "100",
     .help = "Size of the sort buffer in MiB. auto takes what the task's memory leaves, as does "
             "the default if that is less."},
    {.name = "mapreduce.map.sort.spill.percent",
     .default_value = "0.80",
     .help = "How full the buffer is when a background spill starts."},
    {.name = "mapreduce.task.io.sort.factor",
     .default_value = "10",
     .help = "Most runs on disk in one merge. Memory may lower it."},
    {.name = "mapreduce.map.output.compress",
     .default_value = "false",
     .help = "Compress the map output, and spills."},
    {.name = "mapreduce.map.output.compress.codec",
     .default_value = "deflate",
     .help = "The codec for that. A reduce task that is not told finds it out."},
};

std::vector<Parameter> engine_parameters() {
  std::vector<Parameter> rows;
  for (const SettingInfo& setting : settings_table()) {
    Parameter& row = rows.emplace_back(Parameter{setting.name,
                                                 setting.alias,
                                                 {Kind::engine, setting.values},
                                                 setting.default_value,
                                                 setting.help});
    for (const Parameter& differing : kEngineInTasks) {
      if (differing.name != row.name) continue;
      row.default_value = differing.default_value;
      row.help = differing.help;
    }
  }
  return rows;
}

std::vector<Parameter> all_parameters() {
  std::vector<Parameter> all;
  const auto add = [&](std::string_view section, std::span<const Parameter> rows) {
    for (const Parameter& row : rows) all.emplace_back(row).section = section;
  };
  add("User code", kUserCodeParameters);
  add("Order and partitions", kOrderParameters);
  add("Input and output", kFormatParameters);
  add("Resources", kResourceParameters);
  add("Spills and merges", engine_parameters());
  add("Spills and merges", kMapParameters);
  add("Shuffle", kShuffleParameters);
  add("Shell commands", kStreamingParameters);
  add("Set for each task", kPerTaskParameters);
  return all;
}

}  // namespace

std::span<const Parameter> parameters() {
  static const std::vector<Parameter> kAll = all_parameters();
  return kAll;
}

}  // namespace spillway::mapreduce
