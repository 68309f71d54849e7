#pragma once

#include <array>
#include <string>
#include <string_view>

namespace spillway::mapreduce {

enum class TaskKind { map, reduce };

inline constexpr std::array<TaskKind, 2> kTaskKinds = {TaskKind::map, TaskKind::reduce};

template <typename Value>
struct ByKind {
  Value map{};
  Value reduce{};

  Value& operator[](TaskKind kind) { return kind == TaskKind::map ? map : reduce; }
  const Value& operator[](TaskKind kind) const { return kind == TaskKind::map ? map : reduce; }
};

// mapreduce.map.REST or mapreduce.reduce.REST.
inline std::string key_for(TaskKind kind, std::string_view rest) {
  return (kind == TaskKind::map ? "mapreduce.map." : "mapreduce.reduce.") + std::string(rest);
}

}  // namespace spillway::mapreduce
