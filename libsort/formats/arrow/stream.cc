#include "libsort/formats/arrow/stream.h"

#include <array>
#include <cerrno>
#include <system_error>

#include "libsort/base/errors.h"

namespace spillway::columnar {
namespace {

struct ExportedStream {
  StreamCalls calls;
  std::array<char, 1024> message{};  // Fixed, so that it can tell of a lack of memory.
};

int errno_of(const Error& error) {
  switch (error.code()) {
    case ErrorCode::no_memory:
      return ENOMEM;
    case ErrorCode::io:
    case ErrorCode::no_space:
    case ErrorCode::corrupt:
    case ErrorCode::cancelled:
      return EIO;
    default:
      return EINVAL;
  }
}

template <typename Action>
int report_to(ArrowArrayStream* stream, Action action) noexcept {
  auto& own = *static_cast<ExportedStream*>(stream->private_data);
  const auto fail = [&](std::string_view message, int status) {
    own.message[message.copy(own.message.data(), own.message.size() - 1)] = '\0';
    return status;
  };
  try {
    action(own.calls);
    return 0;
  } catch (const Error& error) {
    return fail(error.what(), errno_of(error));
  } catch (const std::bad_alloc&) {
    return fail("out of memory", ENOMEM);
  } catch (const std::exception& error) {
    return fail(error.what(), EIO);
  }
}

ArrowArrayStream* unreleased(ArrowArrayStream* stream) {
  require(stream != nullptr && stream->release != nullptr,
          "the input stream is null or has been released");
  return stream;
}

}  // namespace

InputStream::InputStream(ArrowArrayStream* stream) : stream_(unreleased(stream)) {
  check(stream_.get_schema(&stream_, &schema_));
}

void InputStream::check(int status) {
  if (status == 0) return;
  const char* const message = stream_.get_last_error(&stream_);
  throw Error(ErrorCode::bad_input,
              "the input stream failed: " +
                  (message != nullptr ? message : std::generic_category().message(status)),
              status, "");
}

void export_stream(StreamCalls calls, ArrowArrayStream* stream) {
  *stream = {.get_schema =
                 [](ArrowArrayStream* self, ArrowSchema* schema) {
                   return report_to(self, [&](const StreamCalls& own) { own.get_schema(schema); });
                 },
             .get_next =
                 [](ArrowArrayStream* self, ArrowArray* batch) {
                   *batch = {};
                   return report_to(self, [&](const StreamCalls& own) { own.next(batch); });
                 },
             .get_last_error = [](ArrowArrayStream* self) -> const char* {
               return static_cast<ExportedStream*>(self->private_data)->message.data();
             },
             .release = release_exported<ExportedStream>,
             .private_data = new ExportedStream{std::move(calls)}};
}

}  // namespace spillway::columnar
