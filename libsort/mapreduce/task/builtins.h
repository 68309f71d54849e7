// The mappers and reducers that come with Spillway. They use only what a plug-in may.
#pragma once

#include <spillway/mapreduce.h>

namespace spillway::mapreduce {

void add_builtins(Registry& registry);

}  // namespace spillway::mapreduce
