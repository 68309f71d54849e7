// Writes whole structs into a Message, and reads them back.
//
// A struct lists its fields once, for both directions, in an overload in this namespace:
//
//   auto fields_of(Wire, Is<Split> auto& it) { return std::tie(it.path, it.start, it.length); }
#pragma once

#include <spillway/settings.h>

#include <atomic>
#include <memory>
#include <tuple>

#include "libsort/mapreduce/job/message.h"

namespace spillway::mapreduce {

// It lets the overloads be found, whichever namespace their struct is in.
struct Wire {};

template <typename Type, typename Plain>
concept Is = std::same_as<std::remove_const_t<Type>, Plain>;

// Jobs and sorts both send these.
auto fields_of(Wire /*tag*/, Is<Settings> auto& it) {
  auto& [memory, threads, directories, buffer, spill_percent, record_percent, factor, compresses,
         codec, level, block, is_direct, io, depth, timeline, may_compress, may_bypass, disks] = it;
  return std::tie(memory, threads, directories, buffer, spill_percent, record_percent, factor,
                  compresses, codec, level, block, is_direct, io, depth, timeline, may_compress,
                  may_bypass, disks);
}

template <typename Type>
constexpr bool kIsField = std::is_scalar_v<Type> || std::is_same_v<Type, std::string>;

template <typename Type>
void put_fields(Message& message, const Type& value) {
  const auto put_all = [&](const auto&... fields) { (put_fields(message, fields), ...); };
  if constexpr (kIsField<Type>) {
    message << value;
  } else if constexpr (requires { value.load(); }) {
    message << value.load();
  } else if constexpr (requires { *value; }) {
    message << static_cast<bool>(value);
    if (value) put_fields(message, *value);
  } else if constexpr (requires { std::tuple_size<Type>::value; }) {
    std::apply(put_all, value);
  } else if constexpr (requires { value.size(); }) {
    message << value.size();
    for (const auto& item : value) put_fields(message, item);
  } else {
    std::apply(put_all, fields_of(Wire(), value));
  }
}

template <typename Type>
void get_fields(Message& message, Type& value) {
  const auto get_all = [&](auto&... fields) { (get_fields(message, fields), ...); };
  if constexpr (kIsField<Type>) {
    message >> value;
  } else if constexpr (requires { value.load(); }) {
    value = message.take<typename Type::value_type>();
  } else if constexpr (requires { value.has_value(); }) {
    message.take<bool>() ? get_fields(message, value.emplace()) : value.reset();
  } else if constexpr (requires { typename Type::element_type; }) {
    const auto made = message.take<bool>()
                          ? std::make_shared<std::remove_const_t<typename Type::element_type>>()
                          : nullptr;
    if (made) get_fields(message, *made);
    value = made;
  } else if constexpr (requires { std::tuple_size<Type>::value; }) {
    std::apply(get_all, value);
  } else if constexpr (requires { value.size(); }) {
    value.clear();
    for (auto left = message.take<std::size_t>(); left > 0; --left) {
      if constexpr (requires { typename Type::mapped_type; }) {
        get_fields(message, value[message.take<typename Type::key_type>()]);
      } else {
        get_fields(message, value.emplace_back());
      }
    }
  } else {
    std::apply(get_all, fields_of(Wire(), value));
  }
}

}  // namespace spillway::mapreduce
