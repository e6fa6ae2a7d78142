; Counting in registers. A register is a variable of the lane's, which inlining makes a real one.

define internal void @lanecount.count.i32(${private} %register, i32 %amount, i1 %counts) alwaysinline nounwind {
  %old = load i32, ${private} %register
  %step = select i1 %counts, i32 %amount, i32 0
  %new = add i32 %old, %step
  store i32 %new, ${private} %register
  ret void
}

define internal void @lanecount.count_when.i32(${private} %register, i32 %amount, i1 %counts) alwaysinline nounwind {
  %old = load i32, ${private} %register
  %new = call i32 @lanecount.add_when(i32 %old, i32 %amount, i1 %counts)
  store i32 %new, ${private} %register
  ret void
}

define internal void @lanecount.count.i64(${private} %register, i64 %amount, i1 %counts) alwaysinline nounwind {
  %old = load i64, ${private} %register
  %step = select i1 %counts, i64 %amount, i64 0
  %new = add i64 %old, %step
  store i64 %new, ${private} %register
  ret void
}

define internal void @lanecount.set.i32(${private} %register, i32 %bit, i1 %counts) alwaysinline nounwind {
  %old = load i32, ${private} %register
  %step = select i1 %counts, i32 %bit, i32 0
  %new = or i32 %old, %step
  store i32 %new, ${private} %register
  ret void
}

define internal i1 @lanecount.if_sampled(i1 %wanted) alwaysinline nounwind {
  %sampled = call i32 @__llvm_profile_sampling_gpu(i32 ${sample_bits})
  %matched = icmp ne i32 %sampled, 0
  %result = and i1 %matched, %wanted
  ret i1 %result
}

; This wave's copy of a bank of counters. `copies` is a power of two.
define internal ptr addrspace(1) @lanecount.copy(i32 %bank, i32 %copies, i32 %slots) alwaysinline nounwind {
  %neighbourhood = call i32 @lanecount.neighbourhood()
  %copy = urem i32 %neighbourhood, %copies
  %within = mul i32 %copy, %slots
  %index = add i32 %bank, %within
  %start = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) @lanecount.counters, i32 %index)
  ret ptr addrspace(1) %start
}

define internal ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %start, i32 %index) alwaysinline nounwind {
  %wide = zext i32 %index to i64
  %slot = getelementptr inbounds i64, ptr addrspace(1) %start, i64 %wide
  ret ptr addrspace(1) %slot
}

define internal i32 @lanecount.sum_fields(i64 %active, ${private} %register, i32 %shift, i32 %mask) alwaysinline convergent nounwind {
  %all = load i32, ${private} %register
  %shifted = lshr i32 %all, %shift
  %fields = and i32 %shifted, %mask
  %sum = call i32 @lanecount.sum(i64 %active, i32 %fields)
  ret i32 %sum
}

; A lane whose count could overflow the wave's sum adds it to the slot itself.
define internal i32 @lanecount.sum_wide(i64 %active, ${private} %register, ptr addrspace(1) %slots, i32 %index) alwaysinline convergent nounwind {
  %count = load i64, ${private} %register
  %is_large = icmp uge i64 %count, ${wide_limit}
  %adds = call i1 @lanecount.if_sampled(i1 %is_large)
  %slot = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %slots, i32 %index)
  call void @lanecount.add_if(i1 %adds, ptr addrspace(1) %slot, i64 %count)
  %low = trunc i64 %count to i32
  %small = select i1 %is_large, i32 0, i32 %low
  %sum = call i32 @lanecount.sum(i64 %active, i32 %small)
  ret i32 %sum
}

define internal i32 @lanecount.pick(i32 %index, i32 %from, i32 %sum, i32 %earlier) alwaysinline nounwind {
  %reached = icmp uge i32 %index, %from
  %picked = select i1 %reached, i32 %sum, i32 %earlier
  ret i32 %picked
}

; Test before set: once a bit is in memory, it costs one cached load.
define internal void @lanecount.flush_hits(${private} %register, ptr addrspace(1) %copy, i32 %index) alwaysinline nounwind {
  %slot = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 %index)
  %known = call i32 @lanecount.peek(ptr addrspace(1) %slot)
  %hits = load i32, ${private} %register
  %unknown = xor i32 %known, -1
  %new = and i32 %hits, %unknown
  %any = icmp ne i32 %new, 0
  %sets = call i1 @lanecount.if_sampled(i1 %any)
  br i1 %sets, label %set, label %done
set:
  call void @lanecount.atomic_or(ptr addrspace(1) %slot, i32 %hits)
  br label %done
done:
  ret void
}
