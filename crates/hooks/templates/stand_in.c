handler __lanecount_${before}, __lanecount_${after};
static void *found_${name};

static ${result} stand_in_${name}(${parameters}) {
  struct call call = {.is_hip = ${is_hip}, ${fields}};
  __lanecount_${before}(&call);
  ${result} result = ((${result} (*)(${parameters}))found_${name})(${arguments});
  call.result = (uintptr_t)result;
  __lanecount_${after}(&call);
  return result;
}

