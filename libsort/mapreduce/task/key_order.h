// A job's comparators, compiled into the engine's orders.
#pragma once

#include "libsort/formats/hadoop/key_columns.h"
#include "libsort/mapreduce/task/task_scope.h"
#include "libsort/records/pair_layout.h"

namespace spillway::mapreduce {

// Of the engine's records: by partition, and then by the job's comparator.
Order record_order(TaskScope& scope, const DataTypes& types, const PairLayout& layout);
// These two are of keys alone, which slack must follow.
Order sort_order(TaskScope& scope, const DataTypes& types);
std::optional<Order> grouping_order(TaskScope& scope, const DataTypes& types);

}  // namespace spillway::mapreduce
