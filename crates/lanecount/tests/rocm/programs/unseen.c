#include "loader.h"

void unseen_load(const char *path, hsa_executable_t *executable) { *executable = load(path); }
void unseen_unload(hsa_executable_t executable) { MUST(hsa_executable_destroy(executable)); }
void unseen_shut_down(void) { MUST(hsa_shut_down()); }
