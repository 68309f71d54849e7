#include "tools/cli/dispatch.h"
#include "tools/commands.h"

int main(int argc, char** argv) {
  return spillway::cli::dispatch(spillway::cli::commands(), {argv, argv + argc});
}
