handler __lanecount_${before}, __lanecount_${after};

#if ${is_optional}
// LLVM's own runtime is there only if the host's code is instrumented.
__attribute__((weak))
#endif
${result} __real_${name}(${parameters});

WRAPPER ${result} __wrap_${name}(${parameters}) {
  struct call call = {.is_hip = ${is_hip}, ${fields}};
  __lanecount_${before}(&call);
  ${result} result = ${is_optional} && !__real_${name} ? 0 : __real_${name}(${arguments});
  call.result = (uintptr_t)result;
  __lanecount_${after}(&call);
  return result;
}
