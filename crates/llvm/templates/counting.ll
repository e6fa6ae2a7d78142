; What counting needs on both targets.

define internal i1 @lanecount.if_sampled(i1 %wanted) alwaysinline nounwind {
  %sampled = call i32 @__llvm_profile_sampling_gpu(i32 ${sample_bits})
  %matched = icmp ne i32 %sampled, 0
  %result = and i1 %matched, %wanted
  ret i1 %result
}

; Where this workgroup's copy starts within a bank of counters.
define internal i32 @lanecount.within(i32 %copies, i32 %stride) alwaysinline nounwind {
  %scattered = call i32 @lanecount.scattered_workgroup()
  %fraction = zext i32 %scattered to i64
  %wide_copies = zext i32 %copies to i64
  %scaled = mul i64 %fraction, %wide_copies
  %whole = lshr i64 %scaled, 32
  %copy = trunc i64 %whole to i32
  %within = mul i32 %copy, %stride
  ret i32 %within
}

define internal ptr addrspace(1) @lanecount.copy(i32 %bank, i32 %copies, i32 %stride) alwaysinline nounwind {
  %within = call i32 @lanecount.within(i32 %copies, i32 %stride)
  %index = add i32 %bank, %within
  %start = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) @lanecount.counters, i32 %index)
  ret ptr addrspace(1) %start
}

define internal ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %start, i32 %index) alwaysinline nounwind {
  %wide = zext i32 %index to i64
  %slot = getelementptr inbounds i64, ptr addrspace(1) %start, i64 %wide
  ret ptr addrspace(1) %slot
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
