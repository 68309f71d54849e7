package spillway.hadoop;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BooleanWritable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.FloatWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.VIntWritable;
import org.apache.hadoop.io.VLongWritable;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.io.compress.DefaultCodec;
import org.apache.hadoop.io.serializer.SerializationFactory;
import org.apache.hadoop.io.serializer.WritableSerialization;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRJobConfig;

/** Decides whether a job can be served, and translates its settings. */
final class Support {
  private static final long MIB = 1 << 20;
  private static final int BLOCK_BYTES = 256 << 10;

  /** Each standard type of key, with its standard comparator. */
  private static final Map<Class<?>, Class<?>> COMPARATORS = new HashMap<>();

  static {
    COMPARATORS.put(Text.class, Text.Comparator.class);
    COMPARATORS.put(BytesWritable.class, BytesWritable.Comparator.class);
    COMPARATORS.put(IntWritable.class, IntWritable.Comparator.class);
    COMPARATORS.put(LongWritable.class, LongWritable.Comparator.class);
    COMPARATORS.put(VIntWritable.class, WritableComparator.class);
    COMPARATORS.put(VLongWritable.class, WritableComparator.class);
    COMPARATORS.put(FloatWritable.class, FloatWritable.Comparator.class);
    COMPARATORS.put(DoubleWritable.class, DoubleWritable.Comparator.class);
    COMPARATORS.put(BooleanWritable.class, BooleanWritable.Comparator.class);
    COMPARATORS.put(NullWritable.class, NullWritable.Comparator.class);
  }

  private Support() {}

  static IOException declined(String reason, Throwable cause) {
    return new IOException("Spillway declines this job: " + reason + ". Hadoop takes the next class in "
        + MRJobConfig.MAP_OUTPUT_COLLECTOR_CLASS_ATTR
        + ", so end that list with org.apache.hadoop.mapred.MapTask$MapOutputBuffer", cause);
  }

  private static void declineIf(boolean condition, String reason) throws IOException {
    if (condition) {
      throw declined(reason, null);
    }
  }

  static String keyType(JobConf job) throws IOException {
    Class<?> key = job.getMapOutputKeyClass();
    declineIf(!COMPARATORS.containsKey(key), "its keys are " + key.getName());
    Class<?> comparator = job.getOutputKeyComparator().getClass();
    declineIf(comparator != COMPARATORS.get(key), "it sorts with " + comparator.getName());
    Class<?> serialization = new SerializationFactory(job).getSerialization(key).getClass();
    declineIf(serialization != WritableSerialization.class,
        "its keys are written by " + serialization.getName());
    return key.getName();
  }

  /** Returns names and values in turn. The library checks them. */
  static String[] options(JobConf job, Set<Path> temporary) throws IOException {
    declineIf(job.getBoolean(MRJobConfig.MR_ENCRYPTED_INTERMEDIATE_DATA, false),
        "it encrypts its intermediate data");
    long buffer = job.getInt(MRJobConfig.IO_SORT_MB, MRJobConfig.DEFAULT_IO_SORT_MB) * MIB;
    List<String> options = new ArrayList<>(Arrays.asList(
        "partitions", Integer.toString(job.getNumReduceTasks()),
        "threads", job.getTrimmed("spillway.collector.threads", "2"),
        "memory_bytes", Long.toString(buffer + buffer / 8 + 16 * MIB),
        "io.sort.mb", Long.toString(buffer / MIB),
        "io.sort.spill.percent", job.getTrimmed(MRJobConfig.MAP_SORT_SPILL_PERCENT, "0.8"),
        "io.sort.factor", job.getTrimmed(MRJobConfig.IO_SORT_FACTOR, "10")));
    for (Path directory : temporary) {
      Collections.addAll(options, "temp_directory", directory.toUri().getPath());
    }
    for (Map.Entry<String, String> own : job.getValByRegex("^spillway\\.(io|spill)\\b").entrySet()) {
      Collections.addAll(options, own.getKey(), own.getValue());
    }
    if (job.getCompressMapOutput()) {
      Class<?> codec = job.getMapOutputCompressorClass(DefaultCodec.class);
      String name = codec.getSimpleName().toLowerCase(Locale.ROOT).replaceAll("p?codec$", "");
      String bufferKey = "io.compression.codec." + name + ".buffersize";
      declineIf(name.equals("lzo"), "its map output is compressed with LZO, whose library is under the GPL");
      declineIf(job.getInt(bufferKey, BLOCK_BYTES) < BLOCK_BYTES,
          "its reducers read only blocks of " + bufferKey);
      Collections.addAll(options, MRJobConfig.MAP_OUTPUT_COMPRESS, "true",
          MRJobConfig.MAP_OUTPUT_COMPRESS_CODEC, codec.getName());
    }
    return options.toArray(new String[0]);
  }
}
