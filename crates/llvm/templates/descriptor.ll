; Read by the runtime as `Descriptor`.
@lanecount.arrays = private addrspace(1) constant [${array_count} x ptr addrspace(1)] [${arrays}], align 8
${name} = protected addrspace(1) constant { i64, ptr addrspace(1), ptr addrspace(1), ptr addrspace(1), i64 } {
  i64 ${manifest_id},
  ptr addrspace(1) @__llvm_profile_raw_version,
  ptr addrspace(1) @lanecount.arrays,
  ptr addrspace(1) ${manifest},
  i64 ${manifest_bytes}
}, align 8
