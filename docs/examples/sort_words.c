/* Sorts its arguments through the C API. */
#include <spillway/c.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
  spillway_error* error = NULL;
  spillway_sorter* sorter = NULL;
  spillway_record record = {0};

  spillway_status status = spillway_sorter_new(NULL, &sorter, &error);
  for (int i = 1; i < argc && status == SPILLWAY_OK; ++i) {
    record.key = argv[i];
    record.key_size = strlen(argv[i]);
    status = spillway_sorter_add(sorter, &record, 1, &error);
  }
  if (status == SPILLWAY_OK) status = spillway_sorter_finish(sorter, &error);
  while (status == SPILLWAY_OK) {
    status = spillway_sorter_next(sorter, &record, &error);
    if (status == SPILLWAY_OK) printf("%.*s\n", (int)record.key_size, (const char*)record.key);
  }
  if (status < 0) fprintf(stderr, "%s\n", spillway_error_message(error));

  spillway_error_free(error);
  spillway_sorter_free(sorter);
  return status < 0;
}
