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

; This workgroup's copy of a bank of counters.
define internal ptr addrspace(1) @lanecount.copy(i32 %bank, i32 %copies, i32 %stride) alwaysinline nounwind {
  %scattered = call i32 @lanecount.scattered_workgroup()
  %fraction = zext i32 %scattered to i64
  %wide_copies = zext i32 %copies to i64
  %scaled = mul i64 %fraction, %wide_copies
  %whole = lshr i64 %scaled, 32
  %copy = trunc i64 %whole to i32
  %within = mul i32 %copy, %stride
  %index = add i32 %bank, %within
  %start = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) @lanecount.counters, i32 %index)
  ret ptr addrspace(1) %start
}

define internal ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %start, i32 %index) alwaysinline nounwind {
  %wide = zext i32 %index to i64
  %slot = getelementptr inbounds i64, ptr addrspace(1) %start, i64 %wide
  ret ptr addrspace(1) %slot
}

define internal void @lanecount.add_unless_zero(ptr addrspace(1) %slots, i32 %index, i32 %count) alwaysinline nounwind {
  %matters = icmp ne i32 %count, 0
  %slot = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %slots, i32 %index)
  %amount = zext i32 %count to i64
  call void @lanecount.add_if(i1 %matters, ptr addrspace(1) %slot, i64 %amount)
  ret void
}

declare i32 @llvm.fshr.i32(i32, i32, i32)

define internal i32 @lanecount.sum_fields(i64 %active, ${private} %register, i32 %shift, i32 %mask) alwaysinline convergent nounwind {
  %all = load i32, ${private} %register
  %shifted = lshr i32 %all, %shift
  %fields = and i32 %shifted, %mask
  %sum = call i32 @lanecount.sum(i64 %active, i32 %fields)
  ret i32 %sum
}

define internal i32 @lanecount.sum_wide(i64 %active, ${private} %register) alwaysinline convergent nounwind {
  %count = load i64, ${private} %register
  %small = trunc i64 %count to i32
  %sum = call i32 @lanecount.sum(i64 %active, i32 %small)
  ret i32 %sum
}

define internal i32 @lanecount.or_fields(i32 %bits, ${private} %register) alwaysinline nounwind {
  %fields = load i32, ${private} %register
  %more = or i32 %bits, %fields
  ret i32 %more
}

define internal i64 @lanecount.or_wide(i64 %bits, ${private} %register) alwaysinline nounwind {
  %count = load i64, ${private} %register
  %more = or i64 %bits, %count
  ret i64 %more
}

define internal void @lanecount.add_alone(${private} %register, ptr addrspace(1) %copy, i32 %index) alwaysinline nounwind {
  %count = load i64, ${private} %register
  store i64 0, ${private} %register
  %adds = call i1 @lanecount.if_sampled(i1 true)
  %slot = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 %index)
  call void @lanecount.add_if(i1 %adds, ptr addrspace(1) %slot, i64 %count)
  ret void
}

define internal i32 @lanecount.pick(i32 %index, i32 %from, i32 %sum, i32 %earlier) alwaysinline nounwind {
  %reached = icmp uge i32 %index, %from
  %picked = select i1 %reached, i32 %sum, i32 %earlier
  ret i32 %picked
}

define internal i32 @lanecount.known_hits(ptr addrspace(1) %copy, i32 %index) alwaysinline nounwind {
  %slot = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 %index)
  %known = call i32 @lanecount.peek(ptr addrspace(1) %slot)
  ret i32 %known
}

; Test before set: once a bit is in memory, it costs one cached load.
define internal void @lanecount.flush_hits(${private} %register, i32 %known, i32 %index, i32 %bank, i32 %copies, i32 %stride) alwaysinline nounwind {
  %hits = load i32, ${private} %register
  %unknown = xor i32 %known, -1
  %new = and i32 %hits, %unknown
  %any = icmp ne i32 %new, 0
  %sets = call i1 @lanecount.if_sampled(i1 %any)
  br i1 %sets, label %look, label %done
look:
  ; In a first launch, most waves find that another has set them meanwhile.
  %copy = call ptr addrspace(1) @lanecount.copy(i32 %bank, i32 %copies, i32 %stride)
  %known_now = call i32 @lanecount.known_hits(ptr addrspace(1) %copy, i32 %index)
  %with_own = or i32 %known_now, %hits
  %still_new = icmp ne i32 %with_own, %known_now
  br i1 %still_new, label %set, label %done
set:
  %slot = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 %index)
  call void @lanecount.atomic_or(ptr addrspace(1) %slot, i32 %hits)
  br label %done
done:
  ret void
}

declare i64 @llvm.cttz.i64(i64, i1)

; The value that the first active lane has.
define internal i32 @lanecount.first_lanes(i32 %value) alwaysinline convergent nounwind {
  %active = call i64 @lanecount.active()
  %wide = call i64 @llvm.cttz.i64(i64 %active, i1 true)
  %lane = trunc i64 %wide to i32
  %first = call i32 @lanecount.read_lane(i64 %active, i32 %value, i32 %lane)
  ret i32 %first
}
