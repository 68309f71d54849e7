#include "libsort/mapreduce/task/key_fields.h"

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/locale.h"
#include "libsort/mapreduce/task/conf/parameters.h"

namespace spillway::mapreduce {
namespace {

void add_options(std::string_view options, LineOrdering& ordering) {
  bool awaits_key = false;
  for (std::string_view word : split(options, ' ')) {
    if (word.empty()) continue;
    if (!awaits_key && !consume(word, "-")) {
      throw Error(ErrorCode::invalid_argument, "stray " + in_quotes(word));
    }
    for (; !awaits_key && !word.empty(); word.remove_prefix(1)) {
      awaits_key = word[0] == 'k';
      if (!awaits_key && !ordering.global_letters.add(word[0])) {
        throw Error(ErrorCode::invalid_argument, "unknown option -" + std::string(1, word[0]));
      }
    }
    if (word.empty()) continue;
    ordering.keys.push_back(parse_key(word));
    awaits_key = false;
  }
  if (awaits_key) throw Error(ErrorCode::invalid_argument, "-k needs a key, such as -k2,2n");
  static_cast<void>(ordering.effective_keys());  // Refuses letters that conflict.
}

}  // namespace

LineOrdering parse_key_fields(const JobConf& conf, std::string_view key) {
  LineOrdering ordering{.separator = get_byte(conf, "mapreduce.map.output.key.field.separator"),
                        .last_resort = false,
                        .locale = std::make_shared<Locale>("C")};
  std::string options = conf.get(key).value_or("");
  std::replace_if(
      options.begin(), options.end(),
      [](char byte) {
        return trim({&byte, 1}).empty();
      },
      ' ');
  try {
    add_options(options, ordering);
  } catch (const Error& error) {
    throw conf.bad_value(key, error.what());
  }
  return ordering;
}

}  // namespace spillway::mapreduce
