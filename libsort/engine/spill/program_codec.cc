#include "libsort/engine/spill/program_codec.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "libsort/base/errors.h"
#include "libsort/io/child_process.h"
#include "libsort/io/io.h"

namespace spillway {

// The program reads and writes files in memory rather than pipes, so neither side can block.
class CompressProgram::Codec final : public BlockCodec {
 public:
  explicit Codec(CompressProgram& program) : program_(program) {}

  [[nodiscard]] std::size_t max_stored_bytes(std::size_t plain_bytes) const override {
    return plain_bytes;
  }
  [[nodiscard]] std::size_t memory_bytes(std::size_t /*plain_bytes*/) const override { return 0; }

  // Filling `stored` means that nothing was gained, and the caller then keeps the plain bytes.
  std::size_t compress(std::string_view plain, std::span<char> stored) override {
    if (program_.missing_) return stored.size();
    const File output = memory_file();
    if (const int error_number = run(nullptr, plain, output); error_number != 0) {
      if (!program_.missing_.exchange(true) && program_.warn_) {
        program_.warn_(cannot_start(error_number).what() +
                       std::string("; spills stay uncompressed"));
      }
      return stored.size();
    }
    return read_fully(plain_queue(), output, stored, 0);
  }

  void decompress(std::string_view stored, std::span<char> plain) override {
    const File output = memory_file();
    if (const int error_number = run("-d", stored, output); error_number != 0) {
      throw cannot_start(error_number);
    }
    if (static_cast<std::size_t>(output.status().st_size) != plain.size()) {
      throw Error(ErrorCode::corrupt, in_quotes(program_.name_ + " -d") +
                                          " did not give back what was compressed; check "
                                          "--compress-program");
    }
    read_fully(plain_queue(), output, plain, 0);
  }

 private:
  static File memory_file() {
    const int fd = memfd_create("spillway-block", MFD_CLOEXEC);
    if (fd < 0) throw system_failure("cannot make a file in memory", errno);
    return {fd, "a file in memory"};
  }

  [[nodiscard]] Error cannot_start(int error_number) const {
    return path_failure("cannot run the compress program", program_.name_, error_number);
  }

  // Returns the errno with which the program failed to start, or 0.
  int run(const char* argument, std::string_view bytes, const File& output) {
    const File input = memory_file();
    write_fully(plain_queue(), input, bytes, 0);
    Launch launch{.words = {program_.name_},
                  .descriptors = {{STDIN_FILENO, input.fd()}, {STDOUT_FILENO, output.fd()}}};
    if (argument != nullptr) launch.words.emplace_back(argument);
    std::optional<ChildProcess> child;
    try {
      child.emplace(launch);
    } catch (const Error& error) {
      return error.error_number();
    }
    const int status = child->wait();
    if (status == 0) return 0;
    throw Error(ErrorCode::io, "the compress program " + in_quotes(program_.name_) +
                                   " ended with " + describe_exit(status));
  }

  CompressProgram& program_;
};

std::unique_ptr<BlockCodec> CompressProgram::make_codec() { return std::make_unique<Codec>(*this); }

}  // namespace spillway
