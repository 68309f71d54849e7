// The two processes that a job runs on a node. Each takes over its whole process: its signals, its
// standard streams and its current directory. Both return the exit status.
#pragma once

namespace spillway::mapreduce {

// `spillway-full --agent`. Talks to the driver on its standard input and output.
int run_agent();

// `spillway-full --worker`. Talks to its agent on this descriptor.
constexpr int kWorkerDescriptor = 3;
int run_worker();

}  // namespace spillway::mapreduce
