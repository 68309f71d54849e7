#include "tools/commands.h"
#include "tools/program.h"

int main(int argc, char** argv) {
  return spillway::cli::run_program(spillway::cli::commands(), {argv, argv + argc});
}
