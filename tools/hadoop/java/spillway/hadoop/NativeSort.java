package spillway.hadoop;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.apache.hadoop.util.Progressable;

/**
 * A spillway_map_output of the C API. Text crosses as UTF-8 bytes, because JNI's own strings are not
 * quite that.
 */
final class NativeSort implements AutoCloseable {
  private static final String LIBRARY = "libspillway_hadoop.so";
  private static boolean isLoaded;

  private final Combining<?, ?> combining;
  private final Progressable reporter;
  private final ClassLoader loader = Thread.currentThread().getContextClassLoader();
  private volatile Throwable combinerFailure;
  private final long handle;

  /** `combining` may be null. Any failure declines the job. */
  NativeSort(String[] options, String keyType, Combining<?, ?> combining, Progressable reporter)
      throws IOException {
    this.combining = combining;
    this.reporter = reporter;
    try {
      load();
      handle = create(utf8(String.join("\0", options)), utf8(keyType), combining != null);
    } catch (IOException | LinkageError failure) {
      throw Support.declined(failure.getMessage(), failure);
    }
  }

  void add(ByteBuffer bytes, int size) throws IOException {
    try {
      add(handle, bytes, size);
    } catch (IOException failure) {
      throw withCause(failure);
    }
  }

  void write(String file, String index, int combineSpills) throws IOException {
    try {
      write(handle, utf8(file), utf8(index), combineSpills);
    } catch (IOException failure) {
      throw withCause(failure);
    }
  }

  long counter(String name) throws IOException {
    return counter(handle, utf8(name));
  }

  /** Call it once. It waits for a combiner that is running. */
  @Override
  public void close() {
    free(handle);
  }

  private IOException withCause(IOException failure) {
    return combinerFailure == null ? failure : new IOException(failure.getMessage(), combinerFailure);
  }

  private static byte[] utf8(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  /** The library travels in the jar, so that -libjars is all that a job needs. */
  private static synchronized void load() throws IOException {
    if (isLoaded) {
      return;
    }
    Path directory = Files.createTempDirectory("spillway");
    Path copy = directory.resolve(LIBRARY);
    try (InputStream packed = NativeSort.class.getResourceAsStream(LIBRARY)) {
      if (packed == null) {
        throw new IOException(LIBRARY + " is missing from the jar");
      }
      Files.copy(packed, copy, StandardCopyOption.REPLACE_EXISTING);
      System.load(copy.toAbsolutePath().toString());
      isLoaded = true;
    } finally {
      Files.deleteIfExists(copy);
      Files.delete(directory);
    }
  }

  // The library calls these three, on any thread.

  private int combine(long spill) {
    try {
      Thread.currentThread().setContextClassLoader(loader);
      combining.combine(spill);
      return 0;
    } catch (Throwable failure) {
      combinerFailure = failure;
      return 1;
    }
  }

  private void alive() {
    reporter.progress();
  }

  private static void fail(byte[] message) throws IOException {
    throw new IOException(new String(message, StandardCharsets.UTF_8));
  }

  /** The options are names and values in turn, with a NUL between them. */
  private native long create(byte[] options, byte[] keyType, boolean combines) throws IOException;

  private static native void add(long handle, ByteBuffer bytes, int size) throws IOException;

  private static native void write(long handle, byte[] file, byte[] index, int combineSpills)
      throws IOException;

  private static native long counter(long handle, byte[] name) throws IOException;

  private static native void free(long handle);

  /** The next records of a spill, laid out as a Batch is. None at its end. */
  static native byte[] read(long spill) throws IOException;

  static native void emit(long spill, ByteBuffer bytes, int size) throws IOException;
}
