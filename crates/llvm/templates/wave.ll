; What both lowerings build from a target's operations.

declare i64 @llvm.ctpop.i64(i64)

define internal i32 @lanecount.population(i64 %lanes) alwaysinline nounwind {
  %wide = call i64 @llvm.ctpop.i64(i64 %lanes)
  %count = trunc i64 %wide to i32
  ret i32 %count
}

define internal i1 @lanecount.is_full(i64 %lanes, i1 %counts) alwaysinline nounwind {
  %size = call i32 @lanecount.wave_size()
  %narrow = icmp eq i32 %size, 32
  %all = select i1 %narrow, i64 4294967295, i64 -1
  %full = icmp eq i64 %lanes, %all
  %result = and i1 %full, %counts
  ret i1 %result
}

define internal i1 @lanecount.is_first(i64 %lanes, i1 %counts) alwaysinline nounwind {
  %rank = call i32 @lanecount.rank(i64 %lanes)
  %first = icmp eq i32 %rank, 0
  %result = and i1 %first, %counts
  ret i1 %result
}

; 1 where the workgroup's x index is a multiple of 2^bits.
define internal i32 @__llvm_profile_sampling_gpu(i32 %bits) alwaysinline nounwind {
  %all_bits = icmp uge i32 %bits, 32
  %period = shl i32 1, %bits
  %low_bits = sub i32 %period, 1
  %mask = select i1 %all_bits, i32 -1, i32 %low_bits
  %x = call i32 @lanecount.workgroup_x()
  %remainder = and i32 %x, %mask
  %sampled = icmp eq i32 %remainder, 0
  %result = zext i1 %sampled to i32
  ret i32 %result
}
