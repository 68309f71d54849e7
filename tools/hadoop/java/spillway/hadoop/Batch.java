package spillway.hadoop;

import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.hadoop.io.serializer.SerializationFactory;
import org.apache.hadoop.io.serializer.Serializer;
import org.apache.hadoop.mapred.JobConf;

/**
 * Serializes records into a direct buffer, and passes it on when it is full. A record is the sizes
 * of its key and its value and its partition, as three native ints, and then the key and the value.
 */
final class Batch<K, V> {
  static final int HEADER_BYTES = 3 * Integer.BYTES;
  private static final int USUAL_BYTES = 128 << 10;

  interface Sink {
    void take(ByteBuffer bytes, int size, int records) throws IOException;
  }

  private final Sink sink;
  private final Class<?> keyClass;
  private final Class<?> valueClass;
  private final Serializer<K> keys;
  private final Serializer<V> values;
  private ByteBuffer buffer = allocate(2 * USUAL_BYTES);
  private int wholeBytes; // A serializer that throws leaves part of a record after these.
  private int records;

  @SuppressWarnings("unchecked")
  Batch(JobConf job, Sink sink) throws IOException {
    this.sink = sink;
    keyClass = job.getMapOutputKeyClass();
    valueClass = job.getMapOutputValueClass();
    SerializationFactory factory = new SerializationFactory(job);
    keys = factory.getSerializer((Class<K>) keyClass);
    values = factory.getSerializer((Class<V>) valueClass);
    if (values == null) {
      throw Support.declined("nothing serializes " + valueClass.getName(), null);
    }
    keys.open(new Stream());
    values.open(new Stream());
  }

  void add(K key, V value, int partition) throws IOException {
    checkClass("key", key, keyClass);
    checkClass("value", value, valueClass);
    int keyStart = wholeBytes + HEADER_BYTES;
    buffer.position(keyStart);
    keys.serialize(key);
    int valueStart = buffer.position();
    values.serialize(value);
    int end = buffer.position();
    buffer.putInt(wholeBytes, valueStart - keyStart)
        .putInt(wholeBytes + Integer.BYTES, end - valueStart)
        .putInt(wholeBytes + 2 * Integer.BYTES, partition);
    wholeBytes = end;
    records++;
    if (wholeBytes >= USUAL_BYTES) {
      flush();
    }
  }

  void flush() throws IOException {
    int size = wholeBytes;
    int count = records;
    wholeBytes = records = 0;
    sink.take(buffer, size, count);
  }

  private static void checkClass(String role, Object object, Class<?> expected) throws IOException {
    if (object.getClass() != expected) {
      throw new IOException("Type mismatch in " + role + " from map: expected " + expected.getName()
          + ", received " + object.getClass().getName());
    }
  }

  private static ByteBuffer allocate(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
  }

  private ByteBuffer roomFor(int bytes) throws IOException {
    if (bytes > buffer.remaining()) {
      long needed = (long) buffer.position() + bytes;
      if (needed > Integer.MAX_VALUE) {
        throw new IOException("a record is over the limit of 2 GiB");
      }
      buffer.flip();
      buffer = allocate((int) Math.min(needed + needed / 4, Integer.MAX_VALUE)).put(buffer);
    }
    return buffer;
  }

  /** Writables use it as it is, which spares them the locks of its superclass. */
  private final class Stream extends DataOutputStream {
    Stream() {
      super(new OutputStream() {
        @Override
        public void write(int oneByte) throws IOException {
          roomFor(1).put((byte) oneByte);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
          roomFor(length).put(bytes, offset, length);
        }
      });
    }

    @Override
    public void write(int oneByte) throws IOException {
      out.write(oneByte);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      out.write(bytes, offset, length);
    }
  }
}
