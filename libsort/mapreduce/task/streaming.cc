#include "libsort/mapreduce/task/streaming.h"

#include <filesystem>

#include "libsort/base/text.h"
#include "libsort/formats/hadoop/pairs.h"
#include "libsort/io/buffered_sink.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/conf/task_environment.h"
#include "libsort/mapreduce/task/conversion.h"
#include "libsort/mapreduce/task/piped_command.h"
#include "libsort/mapreduce/task/user_code.h"

namespace spillway::mapreduce {
namespace {

struct Role {
  std::string name;
  std::string_view command_key;
  std::string reads_as;  // "map" or "reduce": whose separators apply.
  std::string writes_as;
};

// Returns false if the text is not GROUP,NAME,AMOUNT.
bool add_to_counter(std::string_view text, Reporter& reporter) {
  const std::vector<std::string_view> parts = split(trim(text), ',');
  if (parts.size() != 3) return false;
  std::string_view digits = trim(parts[2]);
  consume(digits, "+");
  std::int64_t amount = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), amount);
  if (error != std::errc() || end != digits.end()) return false;
  reporter.user_counter(parts[0], parts[1]) += amount;
  return true;
}

LineHandler error_line_handler(TaskScope& scope) {
  return [&reporter = scope.reporter,
          prefix = *scope.conf.get("stream.stderr.reporter.prefix")](std::string_view line) {
    reporter.tick();
    if (std::string_view report = line; consume(report, prefix)) {
      if (consume(report, "status:")) return reporter.set_status(trim(report));
      if (consume(report, "counter:") && add_to_counter(report, reporter)) return;
    }
    reporter.log(line);
  };
}

CommandOptions command_options(TaskScope& scope, const Role& role) {
  const JobConf& conf = scope.conf;
  const std::string command = get_trimmed(conf, role.command_key);
  if (command.empty()) throw conf.bad_value(role.command_key, "name a command");
  std::error_code error;  // A task outside a job needs no working directory.
  return {.command = prefer_cached_programs(conf, command, std::filesystem::current_path(error)),
          .name = "the " + role.name + " " + in_quotes(command),
          .environment = command_environment(conf),
          .timeout = std::chrono::milliseconds(conf.get_int("mapreduce.task.timeout")),
          .must_exit_with_zero = conf.get_bool("stream.non.zero.exit.is.failure"),
          .must_read_all = conf.get_bool("spillway.stream.unread.input.is.failure"),
          .on_error_line = error_line_handler(scope)};
}

// Records to lines on the way in, and lines to records on the way out.
class RecordPipe final : private ByteSink {
 public:
  RecordPipe(TaskScope& scope, const Role& role, const DataTypes& input, const DataTypes& output)
      : reporter_(scope.reporter),
        role_(role.name),
        input_separator_(
            get_separator(scope.conf, "stream." + role.reads_as + ".input.field.separator")),
        output_separator_(
            get_separator(scope.conf, "stream." + role.writes_as + ".output.field.separator")),
        key_fields_(scope.conf.get_int("stream.num." + role.writes_as + ".output.key.fields")),
        has_values_(!input.value.is_null()),
        print_key_(input.key.name(), "text", "key"),
        print_value_(input.value.name(), "text", "value"),
        parse_key_("text", output.key.name(), "key"),
        parse_value_("text", output.value.name(), "value"),
        command_(command_options(scope, role)) {}

  void send(std::string_view key, std::string_view value, Output& output) {
    output_ = &output;
    lines_.write(print_key_(key));
    if (has_values_) lines_.write(input_separator_);
    send(value, output);
  }

  void send(std::string_view value, Output& output) {
    output_ = &output;
    lines_.write(print_value_(value));
    lines_.put('\n');
  }

  // Without an output, what the command writes is dropped.
  void finish(Output* output) {
    output_ = output;
    lines_.flush();
    command_.finish(on_line_);
  }

 private:
  void write(std::string_view bytes) override { command_.write(bytes, on_line_); }

  void receive(std::string_view line) {
    reporter_.tick();
    if (output_ == nullptr) return;
    std::size_t key_end = output_separator_.empty() ? line.npos : line.find(output_separator_);
    for (std::int64_t field = 1; field < key_fields_ && key_end != line.npos; ++field) {
      key_end = line.find(output_separator_, key_end + output_separator_.size());
    }
    const std::string_view value =
        key_end == line.npos ? "" : line.substr(key_end + output_separator_.size());
    Pair parsed;
    try {
      parsed = {parse_key_(line.substr(0, key_end)), parse_value_(value)};
    } catch (const BadRecord& error) {
      throw Error(ErrorCode::user_code,
                  "the " + role_ + " wrote the line " + in_quotes(line) + ": " + error.what());
    }
    output_->emit(parsed.key, parsed.value);
  }

  Reporter& reporter_;
  const std::string role_;
  const std::string input_separator_;
  const std::string output_separator_;
  const std::int64_t key_fields_;
  const bool has_values_;
  Conversion print_key_;
  Conversion print_value_;
  Conversion parse_key_;
  Conversion parse_value_;
  Output* output_ = nullptr;
  const LineHandler on_line_ = [this](std::string_view line) { receive(line); };
  BufferedSink lines_{*this};
  PipedCommand command_;
};

class CommandMapper final : public Mapper {
 public:
  CommandMapper(TaskScope& scope, const DataTypes& input, const DataTypes& output, bool omits_keys)
      : omits_keys_(omits_keys),
        pipe_(scope, {"mapper", kMapperKey, "map", "map"}, input, output) {}

  void map(std::string_view key, std::string_view value, Output& output) override {
    omits_keys_ ? pipe_.send(value, output) : pipe_.send(key, value, output);
  }
  void finish(Output& output) override { pipe_.finish(&output); }

 private:
  const bool omits_keys_;
  RecordPipe pipe_;
};

class CommandReducer final : public Reducer {
 public:
  CommandReducer(TaskScope& scope, const Role& role, const DataTypes& input,
                 const DataTypes& output)
      : pipe_(scope, role, input, output) {}

  void reduce(std::string_view /*key*/, Values& values, Output& output) override {
    has_input_ = true;
    for (std::string_view value; values.next(value);) pipe_.send(values.key(), value, output);
  }
  // As in Hadoop, so that `END { print key, sum }` adds no line to an empty partition.
  void finish(Output& output) override { pipe_.finish(has_input_ ? &output : nullptr); }

 private:
  RecordPipe pipe_;
  bool has_input_ = false;
};

}  // namespace

// Hadoop looks in the working directory first for the command's program, and leaves PATH alone. So
// a script named `sort` can still run the system's. Aliases do the same for each stage of a
// pipeline.
std::string prefer_cached_programs(const JobConf& conf, const std::string& command,
                                   const std::string& directory) {
  namespace fs = std::filesystem;
  const auto fits_alias = [](char byte) {
    return is_ascii_letter(byte) || is_digit(byte) || byte == '_' || byte == '-' || byte == '.';
  };
  std::string aliases;
  for (const std::string& path : get_paths(conf, "mapreduce.job.cache.local.files")) {
    const std::string name = fs::path(path).filename();
    std::error_code error;
    if (command.find(name) == command.npos || name.starts_with('-') ||
        !std::all_of(name.begin(), name.end(), fits_alias) || !fs::is_regular_file(path, error)) {
      continue;
    }
    const std::string program = fs::path(directory) / name;
    aliases.append(" ").append(name).append("=").append(shell_word(shell_word(program)));
  }
  // After an alias that ends in a blank, the next word may be one too.
  return aliases.empty() ? command : "alias exec='exec '" + aliases + "\n" + command;
}

std::unique_ptr<Mapper> make_command_mapper(TaskScope& scope, const DataTypes& input,
                                            const DataTypes& output, bool keys_are_offsets) {
  return std::make_unique<CommandMapper>(
      scope, input, output, scope.conf.get_bool("stream.map.input.ignoreKey", keys_are_offsets));
}

std::unique_ptr<Reducer> make_command_reducer(TaskScope& scope, const DataTypes& input,
                                              const DataTypes& output) {
  return std::make_unique<CommandReducer>(scope, Role{"reducer", kReducerKey, "reduce", "reduce"},
                                          input, output);
}

// A key that holds the separator is cut off again only by the count of fields that made it.
std::unique_ptr<Reducer> make_command_combiner(TaskScope& scope, const DataTypes& types) {
  const bool has_maps_separator = get_separator(scope.conf, "stream.map.output.field.separator") ==
                                  get_separator(scope.conf, "stream.reduce.input.field.separator");
  const Role role{"combiner", kCombinerKey, "reduce", has_maps_separator ? "map" : "reduce"};
  return std::make_unique<CommandReducer>(scope, role, types, types);
}

}  // namespace spillway::mapreduce
