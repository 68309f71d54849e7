package spillway.hadoop;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.Set;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapOutputCollector;
import org.apache.hadoop.mapred.MapOutputFile;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.TaskCounter;

/**
 * Takes over a map task's buffer, sort, spills and merge. For a job that it cannot serve, init()
 * throws, and Hadoop moves on to the next collector in its list.
 */
public final class Collector<K, V> implements MapOutputCollector<K, V> {
  private static final int INDEX_BYTES_PER_PARTITION = 24;
  private static final FsPermission READABLE_BY_THE_SHUFFLE = new FsPermission((short) 0640);

  private Context context;
  private Combining<K, V> combining;
  private NativeSort sort;
  private Batch<K, V> batch;
  private int partitions;
  private long serializedBytes;

  @Override
  public void init(Context itsContext) throws IOException, ClassNotFoundException {
    context = itsContext;
    JobConf job = context.getJobConf();
    partitions = job.getNumReduceTasks();
    String keyType = Support.keyType(job);
    String[] options = Support.options(job, temporaryDirectories(job));
    combining = Combining.ifAny(context);
    batch = new Batch<>(job, this::pass);
    sort = new NativeSort(options, keyType, combining, context.getReporter());
  }

  /** Hadoop's multithreaded runners call this from several threads. */
  @Override
  public synchronized void collect(K key, V value, int partition) throws IOException {
    if (sort == null) {
      throw new IOException("a record was collected after the map output was closed");
    }
    if (partition < 0 || partition >= partitions) {
      throw new IOException("Illegal partition for " + key + " (" + partition + ")");
    }
    batch.add(key, value, partition);
  }

  /** After a failure Hadoop calls this again and never close(), so it frees everything itself. */
  @Override
  public synchronized void flush() throws IOException {
    if (sort == null) {
      return;
    }
    try {
      batch.flush();
      write();
      count(TaskCounter.MAP_OUTPUT_MATERIALIZED_BYTES, sort.counter("BYTES_WRITTEN"));
      count(TaskCounter.SPILLED_RECORDS,
          sort.counter("SPILLED_RECORDS") + sort.counter("REDUCE_OUTPUT_RECORDS"));
      count(TaskCounter.COMBINE_OUTPUT_RECORDS, sort.counter("COMBINE_OUTPUT_RECORDS"));
      countFileBytes();
      context.getMapTask().getSortPhase().complete();
    } finally {
      close();
    }
  }

  @Override
  public synchronized void close() {
    if (sort != null) {
      sort.close();
      sort = null;
    }
  }

  private MapOutputFile files() {
    return context.getMapTask().getMapOutputFile();
  }

  /** Hadoop deals its local directories out in turn. */
  private Set<Path> temporaryDirectories(JobConf job) throws IOException {
    Set<Path> directories = new LinkedHashSet<>();
    for (int spill = 0; spill < Math.max(job.getLocalDirs().length, 1); spill++) {
      directories.add(files().getSpillFileForWrite(spill, 0).getParent());
    }
    return directories;
  }

  private void pass(ByteBuffer bytes, int size, int records) throws IOException {
    sort.add(bytes, size);
    long serialized = size - (long) records * Batch.HEADER_BYTES;
    serializedBytes += serialized;
    count(TaskCounter.MAP_OUTPUT_RECORDS, records);
    count(TaskCounter.MAP_OUTPUT_BYTES, serialized);
  }

  private void write() throws IOException {
    JobConf job = context.getJobConf();
    // It only helps Hadoop to choose a disk. Codecs and combiners make the file smaller.
    boolean shrinks = combining != null || job.getCompressMapOutput();
    Path file = files().getOutputFileForWrite(shrinks ? 0 : serializedBytes);
    Path index = files().getOutputIndexFileForWrite(INDEX_BYTES_PER_PARTITION * (long) partitions);
    sort.write(file.toUri().getPath(), index.toUri().getPath(),
        Math.max(job.getInt(MRJobConfig.MAP_COMBINE_MIN_SPILLS, 3), 0));
    FileSystem local = FileSystem.getLocal(job).getRaw();
    FsPermission umask = FsPermission.getUMask(job);
    if (!READABLE_BY_THE_SHUFFLE.equals(READABLE_BY_THE_SHUFFLE.applyUMask(umask))) {
      local.setPermission(file, READABLE_BY_THE_SHUFFLE);
      local.setPermission(index, READABLE_BY_THE_SHUFFLE);
    }
  }

  private void count(TaskCounter counter, long amount) {
    context.getReporter().getCounter(counter).increment(amount);
  }

  /** Hadoop sets a task's file-system counters from these statistics, which native I/O passes by. */
  @SuppressWarnings("deprecation")
  private void countFileBytes() throws IOException {
    FileSystem local = FileSystem.getLocal(context.getJobConf()).getRaw();
    FileSystem.Statistics statistics = FileSystem.getStatistics("file", local.getClass());
    statistics.incrementBytesRead(sort.counter("FILE_BYTES_READ"));
    statistics.incrementBytesWritten(sort.counter("FILE_BYTES_WRITTEN")
        + sort.counter("BYTES_WRITTEN") + INDEX_BYTES_PER_PARTITION * (long) partitions + Long.BYTES);
  }
}
