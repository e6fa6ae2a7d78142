// Adds up the time of every kernel of a program that does not time itself. The CUDA driver loads it
// through CUDA_INJECTION64_PATH. At exit each process appends one line, its total in nanoseconds,
// to the file that KERNEL_TIME_FILE names.
#include <cupti.h>
#include <unistd.h>

#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr size_t BUFFER_BYTES = 4 << 20;

std::atomic<uint64_t> nanoseconds{0};
std::atomic<bool> is_complete{true};
pid_t owner; // A forked child inherits the exit handler, but not CUPTI's threads.

bool succeeded(CUptiResult result) {
  if (result != CUPTI_SUCCESS) {
    const char *message = "unknown error";
    cuptiGetResultString(result, &message);
    std::fprintf(stderr, "kernel timer: %s\n", message);
  }
  return result == CUPTI_SUCCESS;
}

void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
  *buffer = static_cast<uint8_t *>(std::malloc(BUFFER_BYTES));
  *size = BUFFER_BYTES;
  *most_records = 0; // As many as fit.
}

void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t,
                          size_t used) {
  CUpti_Activity *record = nullptr;
  while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
    if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      continue;
    const auto *kernel = reinterpret_cast<CUpti_ActivityKernel10 *>(record);
    if (kernel->start == 0 || kernel->end < kernel->start)
      is_complete = false;
    else
      nanoseconds += kernel->end - kernel->start;
  }
  size_t dropped = 0;
  if (!succeeded(cuptiActivityGetNumDroppedRecords(context, stream, &dropped)) || dropped != 0)
    is_complete = false;
  std::free(buffer);
}

void write_total() {
  if (getpid() != owner || !succeeded(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)))
    return;
  if (!is_complete) {
    std::fputs("kernel timer: some kernels have no time, or still ran at exit\n", stderr);
    return;
  }
  const char *path = std::getenv("KERNEL_TIME_FILE");
  std::FILE *file = path == nullptr ? nullptr : std::fopen(path, "a");
  if (file == nullptr) {
    std::fputs("kernel timer: KERNEL_TIME_FILE must name a writable file\n", stderr);
    return;
  }
  std::fprintf(file, "%" PRIu64 "\n", nanoseconds.load());
  std::fclose(file);
}

} // namespace

extern "C" int InitializeInjection() {
  owner = getpid();
  return succeeded(cuptiActivityRegisterCallbacks(give_buffer, take_buffer)) &&
         succeeded(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)) &&
         std::atexit(write_total) == 0;
}
