#include "libsort/mapreduce/task/builtins.h"

#include "libsort/mapreduce/task/arithmetic.h"
#include "libsort/mapreduce/task/catalog.h"
#include "libsort/mapreduce/task/conversion.h"

namespace spillway::mapreduce {
namespace {

// Emits records of the given types as the types that the job wants.
class Emitter {
 public:
  Emitter(const Types& given, const TaskContext& context)
      : key_(given.key, context.output_types().key, "key"),
        value_(given.value, context.output_types().value, "value") {}

  void operator()(Output& output, std::string_view key, std::string_view value) {
    output.emit(key_(key), value_(value));
  }

 private:
  Conversion key_;
  Conversion value_;
};

class IdentityMapper final : public Mapper {
 public:
  explicit IdentityMapper(TaskContext& context) : emit_(context.input_types(), context) {}
  void map(std::string_view key, std::string_view value, Output& output) override {
    emit_(output, key, value);
  }

 private:
  Emitter emit_;
};

class InverseMapper final : public Mapper {
 public:
  explicit InverseMapper(TaskContext& context)
      : emit_({context.input_types().value, context.input_types().key}, context) {}
  void map(std::string_view key, std::string_view value, Output& output) override {
    emit_(output, value, key);
  }

 private:
  Emitter emit_;
};

class LineMapper final : public Mapper {
 public:
  explicit LineMapper(TaskContext& context)
      : emit_({context.input_types().value, "null"}, context) {}
  void map(std::string_view /*key*/, std::string_view value, Output& output) override {
    emit_(output, value, "");
  }

 private:
  Emitter emit_;
};

// Words end where Java's StringTokenizer ends them.
class WordMapper final : public Mapper {
 public:
  explicit WordMapper(TaskContext& context)
      : text_(context.input_types().value, "text", "value"),
        word_("text", context.output_types().key, "key"),
        one_(context.output_types().value == "null"
                 ? ""
                 : Conversion("text", context.output_types().value, "value")("1")) {}

  void map(std::string_view /*key*/, std::string_view value, Output& output) override {
    const std::string_view text = text_(value);
    if (padded_.size() < text.size() + kSlackBytes) padded_.resize(text.size() + kSlackBytes);
    const char* const end = copy_exactly(padded_.data(), text);
    const auto is_gap = [](Vector bytes) {
      return (bytes == ' ') | ((bytes >= '\t') & (bytes <= '\r') & (bytes != '\v'));
    };
    for (const char* at = padded_.data(); at < end;) {
      const char* const gap = find_first(at, end, is_gap);
      if (gap != at) output.emit(word_({at, gap}), one_);
      at = gap + 1;
    }
  }

 private:
  Conversion text_;
  Conversion word_;
  const std::string one_;
  std::string padded_;  // An input format owes its records no slack.
};

class IdentityReducer final : public Reducer {
 public:
  explicit IdentityReducer(TaskContext& context) : emit_(context.input_types(), context) {}
  void reduce(std::string_view /*key*/, Values& values, Output& output) override {
    for (std::string_view value; values.next(value);) emit_(output, values.key(), value);
  }

 private:
  Emitter emit_;
};

class FirstReducer final : public Reducer {
 public:
  explicit FirstReducer(TaskContext& context) : emit_(context.input_types(), context) {}
  void reduce(std::string_view key, Values& values, Output& output) override {
    if (std::string_view value; values.next(value)) emit_(output, key, value);
  }

 private:
  Emitter emit_;
};

class CountReducer final : public Reducer {
 public:
  explicit CountReducer(TaskContext& context)
      : emit_({context.input_types().key, "long"}, context) {}
  void reduce(std::string_view key, Values& values, Output& output) override {
    std::uint64_t count = 0;
    for (std::string_view value; values.next(value);) ++count;
    std::array<char, sizeof count> bytes;
    store_big_endian(bytes.data(), count);
    emit_(output, key, {bytes.data(), bytes.size()});
  }

 private:
  Emitter emit_;
};

class FoldingReducer final : public Reducer {
 public:
  FoldingReducer(TaskContext& context, Fold fold)
      : fold_(fold),
        arithmetic_(context.input_types().value),
        emit_(context.input_types(), context) {}
  void reduce(std::string_view key, Values& values, Output& output) override {
    emit_(output, key, arithmetic_.fold(fold_, key, values));
  }

 private:
  const Fold fold_;
  Arithmetic arithmetic_;
  Emitter emit_;
};

// Streaming's `aggregate`: a key such as LongValueSum:apples says what to do with its values.
class AggregateReducer final : public Reducer {
 public:
  explicit AggregateReducer(TaskContext& context) : emit_({"text", "text"}, context) {
    if (context.input_types().key != "text" || context.input_types().value != "text") {
      throw Error(ErrorCode::invalid_argument, "builtin:aggregate takes text keys and values");
    }
  }

  void reduce(std::string_view key, Values& values, Output& output) override {
    const std::size_t colon = key.find(':');
    const std::string_view function = colon == std::string_view::npos ? "" : key.substr(0, colon);
    emit_(output, key.substr(colon + 1), apply(function, key, values));
  }

 private:
  std::string_view apply(std::string_view function, std::string_view key, Values& values) {
    if (function == "DoubleValueSum") return arithmetic_.fold(Fold::real_sum, key, values);
    if (function == "LongValueSum") return whole(Fold::sum, key, values);
    if (function == "LongValueMin") return whole(Fold::min, key, values);
    if (function == "LongValueMax") return whole(Fold::max, key, values);
    if (function != "StringValueMin" && function != "StringValueMax") {
      throw Error(ErrorCode::bad_input,
                  "builtin:aggregate cannot reduce the key " + in_quotes(key) +
                      "; start it with LongValueSum:, DoubleValueSum:, LongValueMin:, "
                      "LongValueMax:, StringValueMin: or StringValueMax:");
    }
    std::string_view value;
    values.next(value);
    for (best_ = value; values.next(value);) {
      if (function.ends_with("Min") ? value < best_ : value > best_) best_ = value;
    }
    return best_;
  }

  std::string_view whole(Fold how, std::string_view key, Values& values) {
    const std::string_view result = arithmetic_.fold(how, key, values);
    if (result.find_first_not_of("-0123456789") == result.npos) return result;
    throw Error(ErrorCode::bad_input,
                "the values of the key " + in_quotes(key) + " are not all whole numbers");
  }

  Arithmetic arithmetic_{"text"};
  std::string best_;
  Emitter emit_;
};

}  // namespace

void add_builtins(Registry& registry) {
  registry.add_mapper("identity", make<IdentityMapper>, {kInputKey, kInputValue});
  registry.add_mapper("inverse", make<InverseMapper>, {kInputValue, kInputKey});
  registry.add_mapper("lines", make<LineMapper>, {kInputValue, "null"});
  registry.add_mapper("words", make<WordMapper>, {"text", "int"});

  registry.add_reducer("identity", make<IdentityReducer>, {}, {});
  registry.add_reducer("first", make<FirstReducer>, {}, {});
  registry.add_reducer("count", make<CountReducer>, {}, {"", "long"});
  registry.add_reducer("aggregate", make<AggregateReducer>, {}, {});
  for (const auto& [name, fold] :
       {std::pair{"sum", Fold::sum}, {"min", Fold::min}, {"max", Fold::max}}) {
    const auto make_folding = [fold = fold](TaskContext& context) {
      return std::make_unique<FoldingReducer>(context, fold);
    };
    registry.add_reducer(name, make_folding, {"", "int"}, {});
  }
}

}  // namespace spillway::mapreduce
