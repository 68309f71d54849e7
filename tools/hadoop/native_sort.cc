// The native methods of spillway.hadoop.NativeSort, over the C API.
#include <jni.h>
#include <spillway/c_hadoop.h>

#include <array>
#include <cstring>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>

namespace {

constexpr std::size_t kReadBytes = 64 << 10;

// Precedes each record of a batch.
struct Header {
  std::uint32_t key_size;
  std::uint32_t value_size;
  std::uint32_t partition;
};

struct Sort {
  JavaVM* machine = nullptr;
  jobject owner = nullptr;  // A global reference.
  jmethodID combine = nullptr;
  jmethodID alive = nullptr;
  spillway_map_output* output = nullptr;
};

// A thread of the library stays attached to the virtual machine until it ends.
JNIEnv* environment_of_this_thread(JavaVM* machine) {
  void* environment = nullptr;
  if (machine->GetEnv(&environment, JNI_VERSION_1_8) != JNI_OK &&
      machine->AttachCurrentThreadAsDaemon(&environment, nullptr) == JNI_OK) {
    const auto detach = [](JavaVM* attached) { attached->DetachCurrentThread(); };
    thread_local const std::unique_ptr<JavaVM, decltype(detach)> attachment(machine);
  }
  return static_cast<JNIEnv*>(environment);
}

// Returns whether Java threw.
bool clear_exception(JNIEnv* env) {
  const bool threw = env->ExceptionCheck() == JNI_TRUE;
  env->ExceptionClear();
  return threw;
}

int call_combine(void* user, spillway_spill* spill) {
  const Sort& sort = *static_cast<Sort*>(user);
  JNIEnv* const env = environment_of_this_thread(sort.machine);
  if (env == nullptr) return -1;
  const jint status = env->CallIntMethod(sort.owner, sort.combine, reinterpret_cast<jlong>(spill));
  return clear_exception(env) ? -1 : status;
}

void call_alive(void* user) {
  const Sort& sort = *static_cast<Sort*>(user);
  if (JNIEnv* const env = environment_of_this_thread(sort.machine)) {
    env->CallVoidMethod(sort.owner, sort.alive);
    clear_exception(env);
  }
}

std::string from_java(JNIEnv* env, jbyteArray bytes) {
  std::string text(env->GetArrayLength(bytes), '\0');
  env->GetByteArrayRegion(bytes, 0, static_cast<jsize>(text.size()),
                          reinterpret_cast<jbyte*>(text.data()));
  return text;
}

// Null if Java has thrown.
jbyteArray to_java(JNIEnv* env, std::string_view text) {
  const auto size = static_cast<jsize>(text.size());
  jbyteArray bytes = env->NewByteArray(size);
  if (bytes != nullptr) {
    env->SetByteArrayRegion(bytes, 0, size, reinterpret_cast<const jbyte*>(text.data()));
  }
  return bytes;
}

// Calls a function of the C API, and throws its failure.
template <typename Function, typename... Arguments>
spillway_status call(Function function, Arguments... arguments) {
  spillway_error* error = nullptr;
  const spillway_status status = function(arguments..., &error);
  if (status >= 0) return status;
  const std::unique_ptr<spillway_error, void (*)(spillway_error*)> owner(error,
                                                                         spillway_error_free);
  throw std::runtime_error(spillway_error_message(error));
}

// Turns what `action` throws into an IOException.
template <typename Action>
auto for_java(JNIEnv* env, Action action) noexcept -> decltype(action()) {
  try {
    return action();
  } catch (const std::exception& failure) {
    jclass type = env->FindClass("spillway/hadoop/NativeSort");
    jbyteArray message = type != nullptr ? to_java(env, failure.what()) : nullptr;
    if (message != nullptr) {
      env->CallStaticVoidMethod(type, env->GetStaticMethodID(type, "fail", "([B)V"), message);
    }
    return decltype(action())();
  }
}

// Gives the records of a batch to `function`, a few hundred at a time.
template <typename Function, typename Target>
void pass_batch(JNIEnv* env, jobject buffer, jint size, Function function, Target* target) {
  const char* at = static_cast<const char*>(env->GetDirectBufferAddress(buffer));
  std::array<spillway_record, 256> records;
  for (const char* const end = at + size; at != end;) {
    std::size_t count = 0;
    for (; at != end && count < records.size(); ++count) {
      Header header;
      std::memcpy(&header, at, sizeof header);
      const char* const key = at + sizeof header;
      records[count] = {key, header.key_size, key + header.key_size, header.value_size,
                        header.partition};
      const std::int64_t bytes = std::int64_t{header.key_size} + header.value_size;
      if (bytes > end - key) throw std::logic_error("a batch of records is malformed");
      at = key + bytes;
    }
    call(function, target, records.data(), count);
  }
}

using Options = std::unique_ptr<spillway_options, void (*)(spillway_options*)>;

Options parse_options(const std::string& words) {
  spillway_options* made = nullptr;
  call(spillway_options_new, &made);
  Options options(made, spillway_options_free);
  std::istringstream stream(words + '\0');
  for (std::string name, value;
       std::getline(stream, name, '\0') && std::getline(stream, value, '\0');) {
    call(spillway_options_set, made, name.c_str(), value.c_str());
  }
  return options;
}

spillway_map_output* output_of(jlong handle) { return reinterpret_cast<Sort*>(handle)->output; }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): JNI finds them by these names.
extern "C" {

JNIEXPORT jlong Java_spillway_hadoop_NativeSort_create(JNIEnv* env, jobject self, jbyteArray words,
                                                       jbyteArray key_type, jboolean combines) {
  return for_java(env, [&] {
    auto sort = std::make_unique<Sort>();
    env->GetJavaVM(&sort->machine);
    jclass type = env->GetObjectClass(self);
    sort->combine = env->GetMethodID(type, "combine", "(J)I");
    sort->alive = env->GetMethodID(type, "alive", "()V");
    call(spillway_map_output_new, parse_options(from_java(env, words)).get(),
         from_java(env, key_type).c_str(), combines == JNI_TRUE ? call_combine : nullptr,
         call_alive, sort.get(), &sort->output);
    sort->owner = env->NewGlobalRef(self);
    return reinterpret_cast<jlong>(sort.release());
  });
}

JNIEXPORT void Java_spillway_hadoop_NativeSort_add(JNIEnv* env, jclass /*type*/, jlong handle,
                                                   jobject buffer, jint size) {
  for_java(env, [&] { pass_batch(env, buffer, size, spillway_map_output_add, output_of(handle)); });
}

JNIEXPORT void Java_spillway_hadoop_NativeSort_write(JNIEnv* env, jclass /*type*/, jlong handle,
                                                     jbyteArray file, jbyteArray index,
                                                     jint combine_spills) {
  for_java(env, [&] {
    call(spillway_map_output_write, output_of(handle), from_java(env, file).c_str(),
         from_java(env, index).c_str(), static_cast<std::uint32_t>(combine_spills));
  });
}

JNIEXPORT jlong Java_spillway_hadoop_NativeSort_counter(JNIEnv* env, jclass /*type*/, jlong handle,
                                                        jbyteArray name) {
  return for_java(env, [&] {
    std::uint64_t value = 0;
    call(spillway_map_output_counter, output_of(handle), from_java(env, name).c_str(), &value);
    return static_cast<jlong>(value);
  });
}

JNIEXPORT void Java_spillway_hadoop_NativeSort_free(JNIEnv* env, jclass /*type*/, jlong handle) {
  const std::unique_ptr<Sort> sort(reinterpret_cast<Sort*>(handle));
  spillway_map_output_free(sort->output);
  env->DeleteGlobalRef(sort->owner);
}

JNIEXPORT jbyteArray Java_spillway_hadoop_NativeSort_read(JNIEnv* env, jclass /*type*/,
                                                          jlong spill) {
  return for_java(env, [&] {
    std::string batch;
    spillway_record record;
    while (batch.size() < kReadBytes &&
           call(spillway_spill_next, reinterpret_cast<spillway_spill*>(spill), &record) ==
               SPILLWAY_OK) {
      const Header header{static_cast<std::uint32_t>(record.key_size),
                          static_cast<std::uint32_t>(record.value_size), record.partition};
      batch.append(reinterpret_cast<const char*>(&header), sizeof header)
          .append(static_cast<const char*>(record.key), record.key_size)
          .append(static_cast<const char*>(record.value), record.value_size);
    }
    if (batch.size() > INT32_MAX) throw std::length_error("a record is too long for a Java array");
    return to_java(env, batch);
  });
}

JNIEXPORT void Java_spillway_hadoop_NativeSort_emit(JNIEnv* env, jclass /*type*/, jlong spill,
                                                    jobject buffer, jint size) {
  for_java(env, [&] {
    pass_batch(env, buffer, size, spillway_spill_emit, reinterpret_cast<spillway_spill*>(spill));
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
