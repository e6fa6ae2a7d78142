; Lets the runtime find every unit of an image that the program loads by itself.
@lanecount.listed = private addrspace(1) global ptr addrspace(1) ${name}, section "lanecount_units", align 8
@__start_lanecount_units = external hidden addrspace(1) global i8
@__stop_lanecount_units = external hidden addrspace(1) global i8
@__lanecount_units = weak protected addrspace(1) constant [2 x ptr addrspace(1)] [
  ptr addrspace(1) @__start_lanecount_units, ptr addrspace(1) @__stop_lanecount_units
], align 8
