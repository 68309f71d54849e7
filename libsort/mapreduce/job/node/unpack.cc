#include "libsort/mapreduce/job/node/unpack.h"

#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <memory>

#include "libsort/base/errors.h"
#include "libsort/io/directories.h"

namespace spillway::mapreduce {
namespace {

namespace fs = std::filesystem;

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

constexpr std::uint64_t kEntryBytes = 4096;  // So that empty entries cannot go on for ever.

// libarchive judges names against the current directory, and converts them by the thread's locale.
class Surroundings {
 public:
  explicit Surroundings(const fs::path& directory) {
    fs::current_path(directory);
    locale_before_ = uselocale(utf8_);
  }
  Surroundings(const Surroundings&) = delete;
  Surroundings& operator=(const Surroundings&) = delete;
  ~Surroundings() {
    uselocale(locale_before_);
    if (utf8_ != nullptr) freelocale(utf8_);
    std::error_code ignored;
    fs::current_path(directory_before_, ignored);
  }

 private:
  const fs::path directory_before_ = fs::current_path();
  locale_t utf8_ = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t locale_before_;
};

}  // namespace

void take_cache_bytes(const std::string& path, std::uint64_t bytes, std::uint64_t& left_bytes) {
  if (bytes > left_bytes) {
    throw Error(ErrorCode::limit,
                in_quotes(path) + " does not fit in the cache; raise local.cache.size");
  }
  left_bytes -= bytes;
}

void unpack_archive(const std::string& path, const fs::path& directory, std::uint64_t& left_bytes) {
  make_directories(directory);
  const Surroundings surroundings(directory);
  const Archive reader(archive_read_new(), archive_free);
  const Archive writer(archive_write_disk_new(), archive_free);
  std::string entry_name;
  const auto check = [&](const Archive& side, la_ssize_t status) {
    if (status >= (&side == &reader ? ARCHIVE_WARN : ARCHIVE_OK)) return status;
    const char* const cause = archive_error_string(side.get());
    throw Error(ErrorCode::bad_input,
                "cannot unpack " + in_quotes(path) +
                    (entry_name.empty() ? "" : ", at " + in_quotes(entry_name)) + ": " +
                    (cause ? cause : "it is damaged"));
  };
  archive_read_support_filter_all(reader.get());
  archive_read_support_format_tar(reader.get());
  archive_read_support_format_zip(reader.get());
  archive_write_disk_set_options(
      writer.get(), ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_SECURE_NODOTDOT |
                        ARCHIVE_EXTRACT_SECURE_NOABSOLUTEPATHS | ARCHIVE_EXTRACT_SECURE_SYMLINKS);
  check(reader, archive_read_open_filename(reader.get(), path.c_str(), 1 << 16));

  for (archive_entry* entry = nullptr;
       check(reader, archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    entry_name = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "?";
    take_cache_bytes(path, kEntryBytes, left_bytes);
    const mode_t type = archive_entry_filetype(entry);
    if (type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK && !archive_entry_hardlink(entry))
      continue;
    check(writer, archive_write_header(writer.get(), entry));
    const void* block = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    for (int status = 0;
         (status = archive_read_data_block(reader.get(), &block, &size, &offset)) != ARCHIVE_EOF;) {
      check(reader,
            status == ARCHIVE_WARN ? ARCHIVE_FAILED : status);  // A bad checksum is a warning.
      take_cache_bytes(path, size, left_bytes);
      check(writer, archive_write_data_block(writer.get(), block, size, offset));
    }
    check(writer, archive_write_finish_entry(writer.get()));
  }
  check(writer, archive_write_close(writer.get()));
}

}  // namespace spillway::mapreduce
