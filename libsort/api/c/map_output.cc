#include <spillway/c_hadoop.h>

#include "libsort/api/c/boundary.h"
#include "libsort/base/errors.h"
#include "libsort/formats/hadoop/combined_records.h"
#include "libsort/formats/hadoop/map_output_file.h"

using namespace spillway;
using namespace spillway::c;

namespace {

// Values are never looked at, so they stay as they were serialized.
DataTypes types_with_key(const char* key_type) {
  return {DataType(find_writable(&given(key_type)).name), DataType("any.Value")};
}

Record without_key_prefix(const spillway_record& serialized, const DataType& type) {
  Record record = from_c(serialized);
  if (!type.strip(record.key)) [[unlikely]] {
    throw Error(ErrorCode::bad_input, "the key " + in_quotes(from_c(serialized).key) +
                                          " is not a serialized " + type.hadoop_class());
  }
  return record;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
struct spillway_spill {
  // A combiner that goes on after a failure would leave records out, so the first one is kept.
  template <typename Action>
  spillway_status attempt(spillway_error** error, Action action) {
    return c::attempt(error, [&] { return team.guard(action); });
  }

  const PairRules& rules;
  const DataType& key_type;
  Team& team;
  Meter& meter;
  MergedRecords& merged;
  CombinedRecords combined;
  std::string key;
  bool is_read = false;
};

struct spillway_map_output final : Rewriter {
  spillway_map_output(const SorterOptions& options, const char* key_type,
                      spillway_spill_fn its_combine, spillway_alive_fn alive, void* its_user)
      : partitions(options.partitions),
        types(types_with_key(key_type)),
        rules(partitions, columns_of_type(types.key)),
        combine(its_combine),
        user(its_user),
        context(make_plan(options.settings, {.adders = 1}),
                {.progress =
                     [alive, its_user](const Progress& /*progress*/) {
                       if (alive != nullptr) alive(its_user);
                     }}),
        engine(context,
               {.schema = rules.schema(), .rewriter = combine != nullptr ? this : nullptr}) {
    context.meter.begin_phase("collect", 0);
  }

  void rewrite(MergedRecords& merged, const std::function<void(std::string_view)>& write) override {
    spillway_spill spill{rules,        types.key,
                         context.team, context.meter,
                         merged,       {rules.layout(), rules.schema().order, types.key, write}};
    const int status = combine(user, &spill);
    context.team.throw_if_failed();
    if (status != 0) {
      throw Error(ErrorCode::user_code, "the combiner returned " + std::to_string(status));
    }
    if (!spill.is_read) throw Error(ErrorCode::user_code, "the combiner left records unread");
    context.meter.combiner_input_records += merged.given();
    context.meter.combiner_output_records += spill.combined.count();
  }

  const std::uint32_t partitions;
  const DataTypes types;
  const PairRules rules;
  const spillway_spill_fn combine;
  void* const user;
  bool is_written = false;
  Context context;
  Engine engine;
};
// NOLINTEND(readability-identifier-naming)

spillway_status spillway_spill_next(spillway_spill* spill, spillway_record* record,
                                    spillway_error** error) {
  if (spill == nullptr) return attempt(error, [&] { given(spill); });
  return spill->attempt(error, [&] {
    given(record) = {};
    spill->team.throw_if_failed();
    std::string_view stored;
    spill->is_read = !spill->merged.next(stored);
    if (spill->is_read) return SPILLWAY_END;
    if (spill->merged.given() % kRecordsPerStep == 0) spill->meter.advance(0);
    Record next = spill->rules.read(stored);
    DataType::PrefixBuffer buffer;
    next.key = spill->key.assign(spill->key_type.prefix(next.key, buffer)).append(next.key);
    *record = to_c(next);
    return SPILLWAY_OK;
  });
}

spillway_status spillway_spill_emit(spillway_spill* spill, const spillway_record* records,
                                    size_t count, spillway_error** error) {
  if (spill == nullptr) return attempt(error, [&] { given(spill); });
  return spill->attempt(error, [&] {
    for (const spillway_record& serialized : span_of(records, count)) {
      const Record record = without_key_prefix(serialized, spill->key_type);
      spill->rules.check(record);
      spill->combined.add(record);
    }
  });
}

spillway_status spillway_map_output_new(const spillway_options* options, const char* key_type,
                                        spillway_spill_fn combine, spillway_alive_fn alive,
                                        void* user, spillway_map_output** output,
                                        spillway_error** error) {
  return create(output, error, [&] {
    const SorterOptions chosen = options != nullptr ? options->sorter : SorterOptions();
    require(!chosen.comparator && !chosen.combiner && !chosen.limit && !chosen.budget &&
                chosen.producers == 0,
            "of the options, a map output takes only the partitions and the settings");
    return new spillway_map_output(chosen, key_type, combine, alive, user);
  });
}

spillway_status spillway_map_output_add(spillway_map_output* output, const spillway_record* records,
                                        size_t count, spillway_error** error) {
  return attempt(error, [&] {
    require(!given(output).is_written, "records were added after the output was written");
    output->context.team.throw_if_failed();
    // Part of the batch may be in by then, so any failure ends the sort.
    output->context.team.guard([&] {
      for (const spillway_record& record : span_of(records, count)) {
        output->rules.add(output->engine.adder(), without_key_prefix(record, output->types.key));
      }
    });
  });
}

spillway_status spillway_map_output_write(spillway_map_output* output, const char* path,
                                          const char* index_path, uint32_t combine_spills,
                                          spillway_error** error) {
  return attempt(error, [&] {
    require(!given(output).is_written, "the output was written already");
    output->context.team.throw_if_failed();
    MapOutputFile file(output->context, &given(path), &given(index_path));
    output->is_written = true;
    output->context.team.guard([&] {
      file.write(output->engine, {output->types, output->partitions, combine_spills});
    });
  });
}

spillway_status spillway_map_output_counter(const spillway_map_output* output, const char* name,
                                            uint64_t* value, spillway_error** error) {
  return attempt(error, [&] { given(value) = find_counter(given(output).engine.stats(), name); });
}

void spillway_map_output_free(spillway_map_output* output) { delete output; }
