import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapred.*;

/** Jobs in Hadoop's older API, run with its own collector and with Spillway's. */
public class KeyTypes {
  static final List<Class<?>> TYPES = List.of(Text.class, BytesWritable.class, IntWritable.class,
      LongWritable.class, VIntWritable.class, VLongWritable.class, FloatWritable.class,
      DoubleWritable.class, BooleanWritable.class, NullWritable.class);

  static Writable key(Class<?> type, Random random) {
    long number = random.nextLong() >> random.nextInt(64);
    String text = Long.toString(number, 3).replace('0', '\0').replace('2', '\u00e9');
    return switch (type.getSimpleName()) {
      case "Text" -> new Text(text.repeat(random.nextInt(5)));
      case "BytesWritable" -> new BytesWritable(new Text(text).copyBytes());
      case "IntWritable" -> new IntWritable((int) number);
      case "LongWritable" -> new LongWritable(number);
      case "VIntWritable" -> new VIntWritable((int) number);
      case "VLongWritable" -> new VLongWritable(number);
      case "FloatWritable" -> new FloatWritable(number / (float) (random.nextInt(5) - 2));
      case "DoubleWritable" -> new DoubleWritable(number / (double) (random.nextInt(5) - 2));
      case "BooleanWritable" -> new BooleanWritable(number < 0);
      default -> NullWritable.get();
    };
  }

  public static class Keys extends MapReduceBase
      implements Mapper<LongWritable, Text, Writable, LongWritable> {
    private Class<?> type;

    @Override
    public void configure(JobConf job) {
      type = job.getMapOutputKeyClass();
    }

    @Override
    public void map(LongWritable offset, Text line, OutputCollector<Writable, LongWritable> output,
        Reporter reporter) throws IOException {
      Random random = new Random(1);
      for (int i = 0; i < 50_000; i++) {
        output.collect(key(type, random), new LongWritable(i));
      }
    }
  }

  public static class Throwing extends MapReduceBase
      implements Reducer<Writable, Writable, Writable, Writable> {
    @Override
    public void reduce(Writable key, Iterator<Writable> values,
        OutputCollector<Writable, Writable> output, Reporter reporter) {
      throw new IllegalStateException("planted");
    }
  }

  static JobConf job(String directory, Class<?> type, boolean ours) {
    JobConf job = new JobConf();
    job.set("hadoop.tmp.dir", directory + "/tmp");
    job.set("mapreduce.jobtracker.staging.root.dir", directory + "/staging");
    job.setInt("mapreduce.task.io.sort.mb", 1);
    if (ours) {
      job.set("mapreduce.job.map.output.collector.class", "spillway.hadoop.Collector");
    }
    job.setClassLoader(KeyTypes.class.getClassLoader());
    job.setMapperClass(Keys.class);
    job.setCombinerClass(org.apache.hadoop.mapred.lib.LongSumReducer.class);
    job.setReducerClass(org.apache.hadoop.mapred.lib.LongSumReducer.class);
    job.setOutputKeyClass(type);
    job.setOutputValueClass(LongWritable.class);
    FileInputFormat.addInputPath(job, new Path(directory, "in"));
    FileOutputFormat.setOutputPath(job, new Path(directory, type.getSimpleName() + ours));
    return job;
  }

  /** Returns null if the job fails. */
  static byte[] run(JobConf job) throws Exception {
    RunningJob running = new JobClient(job).submitJob(job);
    while (!running.isComplete()) {
      Thread.sleep(10);
    }
    String directory = FileOutputFormat.getOutputPath(job).toUri().getPath();
    return running.isSuccessful() ? Files.readAllBytes(Paths.get(directory, "part-00000")) : null;
  }

  public static void main(String[] arguments) throws Exception {
    Thread.currentThread().setContextClassLoader(KeyTypes.class.getClassLoader());
    String directory = arguments[0];
    Files.writeString(Paths.get(directory, "in"), "one line\n");
    for (Class<?> type : TYPES) {
      byte[] theirs = run(job(directory, type, false));
      if (theirs == null || !Arrays.equals(theirs, run(job(directory, type, true)))) {
        throw new AssertionError(type + " differs");
      }
    }
    System.out.println(TYPES.size() + " types are in Hadoop's order");

    Files.writeString(Paths.get(directory, "in"), "line\n".repeat(8));
    byte[][] results = new byte[2][];
    for (int ours = 0; ours < 2; ours++) {
      JobConf threaded = job(directory, IntWritable.class, ours == 1);
      threaded.setMapRunnerClass(org.apache.hadoop.mapred.lib.MultithreadedMapRunner.class);
      FileOutputFormat.setOutputPath(threaded, new Path(directory, "threaded" + ours));
      results[ours] = run(threaded);
    }
    if (results[0] != null && Arrays.equals(results[0], results[1])) {
      System.out.println("several threads may collect");
    }

    JobConf failing = job(directory, Text.class, true);
    failing.setCombinerClass(Throwing.class);
    FileOutputFormat.setOutputPath(failing, new Path(directory, "failing"));
    if (run(failing) == null) {
      System.out.println("a combiner's exception fails the job");
    }
  }
}
