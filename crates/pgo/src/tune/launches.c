// Writes `SYMBOL GRID BLOCK ARGUMENT...` for each launch, in words of 32 bits with commas between.
#define _GNU_SOURCE
#include "launches.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DRIVER_API = 1, ON_ENTRY = 0 };
// CUPTI's numbers for cuLaunchKernel, cuLaunchCooperativeKernel and cuLaunchKernelEx, each also for
// a thread's own default stream.
static const uint32_t CALLS[] = {307, 442, 477, 478, 652, 653};
enum { FIRST_EXTENDED = 652 };

struct call {
  int site;
  const char *function;
  const void *parameters;
  void *result;
  const char *symbol;
};

struct plain_launch {
  void *kernel;
  uint32_t sizes[6], shared_bytes;
  void *stream, **arguments;
};

struct extended_launch {
  const uint32_t *sizes;
  void *kernel, **arguments;
};

typedef int Describe(void *kernel, size_t index, size_t *offset, size_t *size);
// A launch names either a library's kernel or a module's function.
static Describe *describe_kernel, *describe_function;
static int launches = -1;

static void print_words(FILE *line, const void *bytes, size_t size) {
  for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
    uint32_t word = 0;
    memcpy(&word, (const char *)bytes + at, size - at < sizeof word ? size - at : sizeof word);
    fprintf(line, "%c%" PRIu32, at == 0 ? ' ' : ',', word);
  }
}

static void note(void *user, int domain, uint32_t number, const struct call *call) {
  (void)user, (void)domain;
  if (call->site != ON_ENTRY || !call->symbol)
    return;
  const struct plain_launch *plain = call->parameters;
  const struct extended_launch launch =
      number >= FIRST_EXTENDED
          ? *(const struct extended_launch *)call->parameters
          : (struct extended_launch){plain->sizes, plain->kernel, plain->arguments};

  char *text;
  size_t length, offset, size;
  FILE *line = open_memstream(&text, &length);
  if (!line)
    return;
  fputs(call->symbol, line);
  print_words(line, launch.sizes, 3 * sizeof *launch.sizes);
  print_words(line, launch.sizes + 3, 3 * sizeof *launch.sizes);
  Describe *describe =
      describe_function(launch.kernel, 0, &offset, &size) == 0 ? describe_function : describe_kernel;
  for (size_t i = 0; launch.arguments && describe(launch.kernel, i, &offset, &size) == 0; i++)
    print_words(line, launch.arguments[i], size);
  fputc('\n', line);
  // One write keeps the lines of several threads apart.
  if (fclose(line) == 0 && write(launches, text, length) < 0)
    perror("lanecount: a launch was not noted");
  free(text);
}

void note_launches(void *cupti, int file) {
  int (*subscribe)(void **, void *, void *) = dlsym(cupti, "cuptiSubscribe");
  int (*enable)(uint32_t, void *, int, uint32_t) = dlsym(cupti, "cuptiEnableCallback");
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY), *subscriber;
  if (!driver || !subscribe || !enable)
    return;
  describe_kernel = dlsym(driver, "cuKernelGetParamInfo");
  describe_function = dlsym(driver, "cuFuncGetParamInfo");
  launches = file;
  if (describe_kernel && describe_function && subscribe(&subscriber, note, NULL) == 0)
    for (size_t i = 0; i < sizeof CALLS / sizeof *CALLS; i++)
      enable(1, subscriber, DRIVER_API, CALLS[i]);
}
