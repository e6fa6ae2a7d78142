; As for AMDGPU, but PTX has no sections, so the list holds this unit alone.
@lanecount.listed = private addrspace(1) global ptr addrspace(1) ${name}, align 8
@__lanecount_units = weak protected addrspace(1) constant [2 x ptr addrspace(1)] [
  ptr addrspace(1) @lanecount.listed,
  ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @lanecount.listed, i64 8)
], align 8
