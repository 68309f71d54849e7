package spillway.hadoop;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.mapred.MapOutputCollector;
import org.apache.hadoop.mapred.RawKeyValueIterator;
import org.apache.hadoop.mapred.Task.CombinerRunner;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.util.Progress;

/** Runs the job's combiner over each partition of a spill, one spill at a time. */
final class Combining<K, V> implements RawKeyValueIterator {
  private final CombinerRunner<K, V> runner;
  private final Batch<K, V> output;
  private final DataInputBuffer key = new DataInputBuffer();
  private final DataInputBuffer value = new DataInputBuffer();
  private final Progress progress = new Progress();

  private long spill;
  private ByteBuffer input; // Laid out as a Batch is.
  private int partition;

  private Combining(CombinerRunner<K, V> runner, MapOutputCollector.Context context)
      throws IOException {
    this.runner = runner;
    output = new Batch<>(context.getJobConf(),
        (bytes, size, records) -> NativeSort.emit(spill, bytes, size));
  }

  /** Returns null if the job has no combiner. */
  static <K, V> Combining<K, V> ifAny(MapOutputCollector.Context context)
      throws IOException, ClassNotFoundException {
    CombinerRunner<K, V> runner = CombinerRunner.create(context.getJobConf(),
        context.getMapTask().getTaskID(),
        context.getReporter().getCounter(TaskCounter.COMBINE_INPUT_RECORDS), context.getReporter(),
        null);
    return runner == null ? null : new Combining<>(runner, context);
  }

  void combine(long itsSpill) throws IOException, InterruptedException, ClassNotFoundException {
    spill = itsSpill;
    input = ByteBuffer.allocate(0);
    while (hasRecord()) {
      partition = nextPartition();
      runner.combine(this, (combinedKey, combined) -> output.add(combinedKey, combined, partition));
      while (next()) {
        // What a combiner leaves unread is dropped, as Hadoop's own collector drops it.
      }
    }
    output.flush();
  }

  private boolean hasRecord() throws IOException {
    if (!input.hasRemaining()) {
      input = ByteBuffer.wrap(NativeSort.read(spill)).order(ByteOrder.nativeOrder());
    }
    return input.hasRemaining();
  }

  private int nextPartition() {
    return input.getInt(input.position() + 2 * Integer.BYTES);
  }

  @Override
  public boolean next() throws IOException {
    if (!hasRecord() || nextPartition() != partition) {
      return false;
    }
    int keyStart = input.position() + Batch.HEADER_BYTES;
    int keySize = input.getInt();
    int valueSize = input.getInt();
    key.reset(input.array(), keyStart, keySize);
    value.reset(input.array(), keyStart + keySize, valueSize);
    input.position(keyStart + keySize + valueSize);
    return true;
  }

  @Override
  public DataInputBuffer getKey() {
    return key;
  }

  @Override
  public DataInputBuffer getValue() {
    return value;
  }

  @Override
  public Progress getProgress() {
    return progress;
  }

  @Override
  public void close() {}
}
