#include <algorithm>
#include <vector>

#include "libsort/base/bytes.h"
#include "libsort/mapreduce/task/conf/parameters.h"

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
constexpr Domain bytes(double least, double most = kAny) {
  return {Kind::integer, "", least, most, 1};
}
constexpr Domain mebibytes(double least, double most = kAny) {
  return {Kind::integer, "", least, most, kMiB};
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
     "The number of partitions. With 0, a map task writes the output format, unsorted. Unset, with "
     "a total order: one for each 256 MiB of input, up to one for each core."
     " Under --executor, the ranges of a sort without --shards."},
    {"mapreduce.map.output.key.class", "mapred.mapoutput.key.class", kType, "",
     "The type of the mapper's keys. Unset: what the mapper declares, else what the combiner or "
     "the reducer takes, else the job's output type unless the mapper is a command, else text."},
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
    {"mapreduce.totalorderpartitioner.naturalorder", "total.order.partitioner.natural.order", kFlag,
     "true", "It compares text and bytes keys by their bytes, whatever the job's comparator."},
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
    {"mapreduce.input.linerecordreader.line.maxlength", "mapred.linerecordreader.maxlength",
     bytes(1), "", "Lines of at least so many bytes, with their end, are skipped."},
    {"fixedlengthinputformat.record.length", "", bytes(1), "", "The bytes in a fixed record."},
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
    {"io.seqfile.compress.blocksize", "", bytes(1, 1 << 30), "1000000",
     "The bytes of keys and values in a BLOCK."},
};

constexpr Parameter kResourceParameters[] = {
    {"mapreduce.map.memory.mb", "mapred.job.map.memory.mb", mebibytes(-1, 1 << 24), "-1",
     "A map task's memory in MiB, for the whole process. -1 is 1024, or what io.sort.mb needs; in "
     "a job, less if the node is short of memory."},
    {"mapreduce.reduce.memory.mb", "mapred.job.reduce.memory.mb", mebibytes(-1, 1 << 24), "-1",
     "A reduce task's. -1 is 1024."},
    {"mapred.child.java.opts", "", kJavaOptions, "",
     "Its -Xmx sets a task's memory, and beats the two above unless they come from a later layer. "
     "In a job, @taskid@ is the attempt's id and -Djava.library.path extends LD_LIBRARY_PATH."},
    {"mapreduce.map.java.opts", "mapred.map.child.java.opts", kJavaOptions, "",
     "Replaces that for map tasks."},
    {"mapreduce.reduce.java.opts", "mapred.reduce.child.java.opts", kJavaOptions, "",
     "Replaces that for reduce tasks."},
    {"spillway.task.threads", "", integer(0, 256), "0",
     "Threads that sort and merge in one task. 0 is one for each core; unset in a job, the task's "
     "share of them."},
    {"mapreduce.cluster.local.dir",
     "mapred.local.dir",
     {Kind::text, "paths, between commas"},
     "",
     "Where temporary files go, in turn. Unset: TMPDIR, else /tmp, or /var/tmp when /tmp is in "
     "RAM."},
    {"mapreduce.task.timeout", "mapred.task.timeout", integer(0), "600000",
     "Milliseconds for which a shell command, and in a job any task, may neither read, write nor "
     "report. 0 is for ever."},
};

constexpr Parameter kMapParameters[] = {
    {"spillway.map.repeats.mb", "", mebibytes(0, 1024), "",
     "Size in MiB of a table in which builtin:sum, min or max combines identical short records "
     "before they enter the buffer. Unset: 8 for a split of 1 MiB or more and a task of 128 MiB or "
     "more, but 0 if io.sort.mb is set, so that spills then follow Hadoop's accounting."},
    {"mapreduce.map.combine.minspills", "min.num.spills.for.combine", integer(0), "3",
     "With at least so many spills, their last merge runs the combiner again."},
};

constexpr Parameter kShuffleParameters[] = {
    {"mapreduce.reduce.shuffle.parallelcopies", "mapred.reduce.parallel.copies", integer(1, 1000),
     "5", "Map outputs that are fetched at one time. The task's memory may lower it."},
    {"mapreduce.reduce.memory.totalbytes", "mapred.job.reduce.total.mem.bytes", bytes(1, 1e15), "",
     "A reduce task's memory in bytes. Within a layer, it beats the other ways to set that."},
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
     "The same for a reducer. A combiner's lines are read as the mapper's are, if it is fed with "
     "the mapper's separator."},
    {"stream.num.reduce.output.key.fields", "", integer(1), "1", "The same for a reducer."},
    {"stream.non.zero.exit.is.failure", "", kFlag, "true",
     "A command that does not exit with 0 fails the task."},
    {"spillway.stream.unread.input.is.failure", "", kFlag, "true",
     "So does one that ends without reading all of its input."},
    {"stream.stderr.reporter.prefix", "", kAnyText,
     "reporter:", "Starts the lines of standard error that are counters and status."},
    {"stream.addenvironment",
     "",
     {Kind::text, "NAME=VALUE, between spaces"},
     "",
     "Added to a command's environment, as with -cmdenv."},
    {"stream.jobconf.truncate.limit", "", integer(-1), "-1",
     "Settings are cut to so many bytes in a command's environment. -1 cuts only what the kernel "
     "would refuse."},
};

constexpr Domain kPaths{Kind::text, "paths, between commas"};
constexpr Domain kVariables{Kind::text, "NAME=VALUE, between commas"};
constexpr Domain kCommand{Kind::text, "a shell command"};

constexpr Parameter kJobParameters[] = {
    {"mapreduce.input.fileinputformat.inputdir", "mapred.input.dir", kPaths, "",
     "Files, directories and patterns. Names in them that start with _ or . are passed over."},
    {"mapreduce.input.fileinputformat.input.dir.recursive", "mapred.input.dir.recursive", kFlag,
     "false", "Read directories within directories, which are otherwise an error."},
    {"mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs", "", kFlag, "false",
     "If they are not read, pass over them."},
    {"mapreduce.output.fileoutputformat.outputdir", "mapred.output.dir", kPath, "",
     "The output directory, which must not exist."},
    {"fs.local.block.size", "", bytes(1, 9e18), "67108864",
     "The usual size of a split. One of 64 MiB is sorted without a spill. Unset: larger, if there "
     "would be over 4096 maps and over two for each core."},
    {"mapreduce.input.fileinputformat.split.maxsize", "mapred.max.split.size", bytes(1, 9e18), "",
     "Lowers that size."},
    {"mapreduce.job.maps", "mapred.map.tasks", integer(1), "",
     "Lowers it to give about so many maps. Unset: so that every core has one, if no maxsize is "
     "set, but not below 4 MiB."},
    {"mapreduce.input.fileinputformat.split.minsize", "mapred.min.split.size", bytes(0, 9e18), "0",
     "Raises it, and beats those."},
    {"spillway.job.total.order", "", kFlag, "false",
     "Sample the keys, so that the parts are balanced and follow each other in order."},
    {"mapreduce.output.basename",
     "",
     {Kind::file_name, "a name without /"},
     "part",
     "What the names of the parts start with."},
    {"mapreduce.fileoutputcommitter.marksuccessfuljobs", "", kFlag, "true",
     "Write _SUCCESS after the parts."},
    {"spillway.output.old.names", "", kFlag, "false",
     "Write part-00000, as Streaming does, and not part-r-00000 or part-m-00000."},
    {"spillway.output.lazy", "", kFlag, "false", "Write no part that has no record."},
    {"mapreduce.job.cache.files", "mapred.cache.files", kPaths, "",
     "Copied to each node, and linked in every task's working directory. PATH#NAME names the "
     "link."},
    {"mapreduce.job.cache.archives", "mapred.cache.archives", kPaths, "",
     "The same for tar, zip and jar files, which are unpacked."},
    {"mapreduce.tasktracker.cache.local.size", "local.cache.size", bytes(0, 9e18), "10737418240",
     "Most bytes that they may take on a node."},
    {"spillway.job.log.dir", "", kPath, "",
     "Where userlogs/ goes. Unset: HADOOP_LOG_DIR, else OUTPUT.logs, which is kept only if an "
     "attempt failed."},
};

constexpr Parameter kAttemptParameters[] = {
    {"mapreduce.map.maxattempts", "mapred.map.max.attempts", integer(1), "4",
     "A map has failed when so many of its attempts have."},
    {"mapreduce.reduce.maxattempts", "mapred.reduce.max.attempts", integer(1), "4",
     "The same for a reduce."},
    {"mapreduce.map.failures.maxpercent", "mapred.max.map.failures.percent", integer(0, 100), "0",
     "The job goes on without this percentage of its maps."},
    {"mapreduce.reduce.failures.maxpercent", "mapred.max.reduce.failures.percent", integer(0, 100),
     "0", "The same for its reduces."},
    {"mapreduce.map.speculative", "mapred.map.tasks.speculative.execution", kFlag, "false",
     "Race a second attempt against a slow map, once no other is waiting."},
    {"mapreduce.reduce.speculative", "mapred.reduce.tasks.speculative.execution", kFlag, "false",
     "The same for reduces."},
    {"mapreduce.job.speculative.slowtaskthreshold",
     "mapred.speculative.execution.slowTaskThreshold",
     {Kind::fraction, "", 0, 1000},
     "1.0",
     "An attempt is slow from so many standard deviations past the mean time of those that "
     "succeeded, but not before 1.5 times that mean, nor before a second."},
    {"mapreduce.job.speculative.speculative-cap-running-tasks",
     "mapred.speculative.execution.speculativeCap", fraction(), "0.1",
     "The share of running attempts that may be such rivals. One always may."},
    {"mapreduce.job.reduce.slowstart.completedmaps", "mapred.reduce.slowstart.completed.maps",
     fraction(), "0.05", "The share of maps that are done when reduces start to fetch."},
    {"mapreduce.job.jvm.numtasks", "mapred.job.reuse.jvm.num.tasks", integer(-1), "1",
     "Attempts that one process runs. -1 is any number."},
    {"mapred.child.env", "", kVariables, "",
     "Added to every task's environment. $NAME is an earlier or an inherited variable. With .NAME "
     "after it, this key and the next three set one variable, whose value may have commas."},
    {"mapreduce.map.env", "mapred.map.child.env", kVariables, "", "Replaces that for maps."},
    {"mapreduce.reduce.env", "mapred.reduce.child.env", kVariables, "",
     "Replaces that for reduces."},
    {"mapreduce.admin.user.env", "", kVariables, "", "A site's variables, which those three beat."},
    {"mapred.child.ulimit", "", integer(-1, 1e15), "-1",
     "Limits the virtual memory of each of a task's processes, in KiB. It must be at least the "
     "task's memory. -1 is no limit."},
    {"mapred.task.maxvmem", "", bytes(-1, 9e18), "-1",
     "An attempt is killed when its processes together have more bytes of virtual memory."},
    {"mapred.task.maxpmem", "", bytes(-1, 9e18), "-1",
     "A node admits as many tasks as it has memory for, at so many bytes each. -1 is the task's "
     "memory, if that is set."},
    {"mapreduce.map.debug.script", "mapred.map.task.debug.script", kCommand, "",
     "Runs after a failed attempt of a map, for at most a minute, with its stdout, stderr, syslog "
     "and job.xml as arguments."},
    {"mapreduce.reduce.debug.script", "mapred.reduce.task.debug.script", kCommand, "",
     "The same for a reduce."},
};

constexpr Parameter kNodeParameters[] = {
    {"spillway.job.executor", "", {Kind::choice, "local slurm"}, "local", "Where tasks run."},
    {"mapreduce.tasktracker.map.tasks.maximum", "mapred.tasktracker.map.tasks.maximum",
     integer(1, 10'000), "", "Maps that run on a node at once. Unset: one for each core."},
    {"mapreduce.tasktracker.reduce.tasks.maximum", "mapred.tasktracker.reduce.tasks.maximum",
     integer(1, 10'000), "", "The same for reduces."},
    {"spillway.node.memory.mb", "", mebibytes(1), "",
     "The memory of each node. Unset: what its control group and Slurm allow."},
    {"mapreduce.jobtracker.expire.trackers.interval", "mapred.tasktracker.expiry.interval",
     integer(1000), "20000", "Milliseconds of silence after which a node of a cluster is lost."},
    {"spillway.slurm.nodes", "", integer(1), "",
     "The nodes of an allocation that the job makes. Unset: as many as are free, up to one for "
     "each 4 GiB of input, but from 3 to 16."},
    {"spillway.sort.memory.percent", "", integer(1, 100), "",
     "The share of each node's memory for a sort under --executor. -S 20% sets it."},
    {"spillway.slurm.options",
     "",
     {Kind::text, "options of salloc"},
     "",
     "For that allocation: its partition, account, time and so on. It takes whole nodes unless "
     "these ask for cores or to share."},
    {"spillway.job.program", "", kPath, "",
     "spillway-full, as every node finds it. Unset: beside the running program, else on PATH."},
};

constexpr std::string_view kSetPerTask = "";

constexpr Parameter kPerTaskParameters[] = {
    {"mapreduce.job.id", "mapred.job.id", kAnyText, kSetPerTask, "Such as job_T_0001."},
    {"mapreduce.task.id", "mapred.tip.id", kAnyText, kSetPerTask, "Such as task_T_0001_m_000007."},
    {"mapreduce.task.attempt.id", "mapred.task.id", kAnyText, kSetPerTask,
     "Such as attempt_T_0001_m_000007_0."},
    {"mapreduce.job.local.dir", "job.local.dir", kPath, kSetPerTask,
     "A directory that the job's tasks on this node share."},
    {"mapreduce.task.output.dir", "mapred.work.output.dir", kPath, kSetPerTask,
     "Files written here join the job's output if this attempt commits."},
    {"mapreduce.job.cache.local.files", "mapred.cache.localFiles", kPaths, kSetPerTask,
     "This node's copies of the cached files."},
    {"mapreduce.job.cache.local.archives", "mapred.cache.localArchives", kPaths, kSetPerTask,
     "Its unpacked archives."},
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
     .help = "Compress the map output, and spills. Unset or auto, spills alone are compressed once "
             "the disk is too slow or too small."},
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
  add("Jobs", kJobParameters);
  add("Attempts", kAttemptParameters);
  add("Nodes", kNodeParameters);
  add("Set for each task", kPerTaskParameters);
  return all;
}

}  // namespace

std::span<const Parameter> parameters() {
  static const std::vector<Parameter> kAll = all_parameters();
  return kAll;
}

}  // namespace spillway::mapreduce
