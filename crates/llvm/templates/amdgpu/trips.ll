; Wide counts, and the trips of a loop that has ended.

; So that sums fit in 32 bits, very many visits are added in parts. Each active lane takes one plane,
; and with too few lanes they go round again.
define internal void @lanecount.add_wide(ptr addrspace(1) %copy, i32 %first, i32 %stride, i64 %visits, i1 %may_exchange) alwaysinline convergent nounwind {
start:
  %active = call i64 @lanecount.active()
  %rank = call i32 @lanecount.rank(i64 %active)
  %takers = call i32 @lanecount.population(i64 %active)
  %size = call i32 @lanecount.wave_size()
  br label %round
round:
  %left = phi i64 [ %visits, %start ], [ %still_left, %round ]
  %base = phi i32 [ 0, %start ], [ %next_base, %round ]
  %wide_part = call i64 @llvm.umin.i64(i64 %left, i64 u0x3ffffff)
  %own = trunc i64 %wide_part to i32
  %figures = call { i32, i32, i32 } @lanecount.figures(i32 %own, i1 %may_exchange)
  %sum = extractvalue { i32, i32, i32 } %figures, 0
  %most = extractvalue { i32, i32, i32 } %figures, 1
  %full = extractvalue { i32, i32, i32 } %figures, 2
  %full_lanes = mul i32 %full, %size
  %lanes = sub i32 %sum, %full_lanes
  %waves = sub i32 %most, %full
  %plane = add i32 %base, %rank
  %is_first = icmp eq i32 %plane, 0
  %is_second = icmp eq i32 %plane, 1
  %is_third = icmp eq i32 %plane, 2
  %third = select i1 %is_third, i32 %waves, i32 0
  %later = select i1 %is_second, i32 %lanes, i32 %third
  %count = select i1 %is_first, i32 %full_lanes, i32 %later
  %row = mul i32 %plane, %stride
  %slot = add i32 %first, %row
  call void @lanecount.add(ptr addrspace(1) %copy, i32 %slot, i32 %count)
  %taken = add i32 %base, %takers
  %has_planes_left = icmp ult i32 %taken, 3
  %next_base = select i1 %has_planes_left, i32 %taken, i32 0
  %added = select i1 %has_planes_left, i64 0, i64 %wide_part
  %still_left = sub i64 %left, %added
  %has_parts_left = icmp eq i32 %most, u0x3ffffff
  %more = or i1 %has_planes_left, %has_parts_left
  br i1 %more, label %round, label %done, !prof !{!"branch_weights", i32 1, i32 1000}
done:
  ret void
}

; Adds the trips to memory if they are many, and then returns 0. Otherwise returns them.
define internal i32 @lanecount.few_trips(i1 %are_many, i64 %trips, i32 %bank, i32 %copies, i32 %copy_stride, i32 %first, i32 %stride) alwaysinline convergent nounwind {
start:
  br i1 %are_many, label %flush, label %few
flush:
  %copy = call ptr addrspace(1) @lanecount.copy(i32 %bank, i32 %copies, i32 %copy_stride)
  call void @lanecount.add_wide(ptr addrspace(1) %copy, i32 %first, i32 %stride, i64 %trips, i1 false)
  ret i32 0
few:
  %own = trunc i64 %trips to i32
  ret i32 %own
}

define internal i32 @lanecount.lanes_trips(i64 %trips, i32 %bank, i32 %copies, i32 %copy_stride, i32 %first, i32 %stride, i32 %weight) alwaysinline nounwind {
start:
  %are_many = icmp uge i64 %trips, ${many_trips}
  br i1 %are_many, label %alone, label %few
alone:
  %copy = call ptr addrspace(1) @lanecount.copy(i32 %bank, i32 %copies, i32 %copy_stride)
  %own_first = call i32 @lanecount.as_own(i32 %first)
  %slot = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 %own_first)
  %adds = call i1 @lanecount.if_sampled(i1 true)
  call void @lanecount.add_if(i1 %adds, ptr addrspace(1) %slot, i64 %trips)
  ret i32 0
few:
  %own = trunc i64 %trips to i32
  %amount = mul i32 %own, %weight
  ret i32 %amount
}

define internal i32 @lanecount.even_trips(i64 %trips, i32 %bank, i32 %copies, i32 %copy_stride, i32 %first, i32 %stride, i32 %weight) alwaysinline convergent nounwind {
  %are_many = icmp uge i64 %trips, ${many_trips}
  %own = call i32 @lanecount.few_trips(i1 %are_many, i64 %trips, i32 %bank, i32 %copies, i32 %copy_stride, i32 %first, i32 %stride)
  %amount = mul i32 %own, %weight
  ret i32 %amount
}

define internal i32 @lanecount.uneven_trips(i64 %trips, i32 %bank, i32 %copies, i32 %copy_stride, i32 %first, i32 %stride) alwaysinline convergent nounwind {
start:
  %is_many = icmp uge i64 %trips, ${many_trips}
  %many = call i64 @llvm.amdgcn.ballot.i64(i1 %is_many)
  %are_many = icmp ne i64 %many, 0
  %own = call i32 @lanecount.few_trips(i1 %are_many, i64 %trips, i32 %bank, i32 %copies, i32 %copy_stride, i32 %first, i32 %stride)
  %most = call i32 @lanecount.greatest(i32 %own)
  %active = call i64 @lanecount.active()
  %is_full = call i1 @lanecount.is_full(i64 %active, i1 true)
  br i1 %is_full, label %all, label %known
all:
  %inverse = xor i32 %own, -1
  %greatest_inverse = call i32 @lanecount.greatest(i32 %inverse)
  %least = xor i32 %greatest_inverse, -1
  br label %known
known:
  %full = phi i32 [ 0, %start ], [ %least, %all ]
  %is_first = call i1 @lanecount.is_first(i64 %active, i1 true)
  %waves = select i1 %is_first, i32 %most, i32 %full
  %high = shl i32 %waves, 20
  %middle = shl i32 %own, 10
  %both = add i32 %high, %middle
  ; By 1 - 2^10 - 2^20: the full wave's trips move out of those two fields, and into the first.
  %moved = mul i32 %full, -1049599
  %amount = add i32 %both, %moved
  ret i32 %amount
}
