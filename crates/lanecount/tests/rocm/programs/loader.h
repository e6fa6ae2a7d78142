// Loads and runs kernel.hip through HSA alone.
#include <fcntl.h>
#include <hsa/hsa.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MUST(call) ((call) > HSA_STATUS_INFO_BREAK ? (void)(puts(#call), exit(1)) : (void)0)

static hsa_status_t keep_gpu(hsa_agent_t agent, void *last) {
  hsa_device_type_t kind;
  MUST(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &kind));
  if (kind == HSA_DEVICE_TYPE_GPU) *(hsa_agent_t *)last = agent;
  return HSA_STATUS_SUCCESS;
}

static hsa_agent_t last_gpu(void) {
  hsa_agent_t agent;
  MUST(hsa_iterate_agents(keep_gpu, &agent));
  return agent;
}

static hsa_executable_t load(const char *path) {
  hsa_code_object_reader_t reader;
  hsa_executable_t executable;
  const int file = open(path, O_RDONLY);
  MUST(hsa_code_object_reader_create_from_file(file, &reader));
  MUST(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                                 &executable));
  MUST(hsa_executable_load_agent_code_object(executable, last_gpu(), reader, NULL, NULL));
  MUST(hsa_executable_freeze(executable, NULL));
  MUST(hsa_code_object_reader_destroy(reader));
  close(file);
  return executable;
}

static hsa_status_t keep_arguments_region(hsa_region_t region, void *found) {
  uint32_t flags = 0;
  MUST(hsa_region_get_info(region, HSA_REGION_INFO_GLOBAL_FLAGS, &flags));
  if (flags & HSA_REGION_GLOBAL_FLAG_KERNARG) *(hsa_region_t *)found = region;
  return HSA_STATUS_SUCCESS;
}

// The second of the two workgroups is cut short.
static void run(hsa_executable_t executable) {
  const hsa_agent_t agent = last_gpu();
  hsa_executable_symbol_t kernel;
  hsa_region_t region;
  hsa_queue_t *queue;
  MUST(hsa_executable_get_symbol_by_name(executable, "mark.kd", &agent, &kernel));
  MUST(hsa_agent_iterate_regions(agent, keep_arguments_region, &region));
  MUST(hsa_queue_create(agent, 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, ~0u, ~0u, &queue));

  const uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
  hsa_kernel_dispatch_packet_t *packet = (hsa_kernel_dispatch_packet_t *)queue->base_address + index;
  packet->setup = packet->workgroup_size_y = packet->workgroup_size_z = 1;
  packet->grid_size_y = packet->grid_size_z = 1;
  packet->workgroup_size_x = 64;
  packet->grid_size_x = 100;
#define ASK(attribute, field) \
  MUST(hsa_executable_symbol_get_info(kernel, HSA_EXECUTABLE_SYMBOL_INFO_##attribute, &packet->field))
  ASK(KERNEL_OBJECT, kernel_object);
  ASK(KERNEL_GROUP_SEGMENT_SIZE, group_segment_size);
  ASK(KERNEL_PRIVATE_SEGMENT_SIZE, private_segment_size);
  MUST(hsa_memory_allocate(region, 4096, &packet->kernarg_address));
  MUST(hsa_signal_create(1, 0, NULL, &packet->completion_signal));
  const hsa_signal_t done = packet->completion_signal;
  __atomic_store_n(&packet->header, HSA_PACKET_TYPE_KERNEL_DISPATCH, __ATOMIC_RELEASE);
  hsa_signal_store_screlease(queue->doorbell_signal, index);
  while (hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, ~0ull, HSA_WAIT_STATE_BLOCKED)) {}
  MUST(hsa_queue_destroy(queue));
}
