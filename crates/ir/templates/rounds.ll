; Adds a counter of the rounds of an outermost loop. The wave ran as many rounds as its busiest
; lane, and was full in as many as its idlest. The three slots are for the full rounds, the others,
; and the lanes in those.
define internal void @lanecount.flush_rounds(${private} %register, i32 %bank, i32 %copies, i32 %slots) alwaysinline convergent nounwind {
  call void @lanecount.gather()
  %active = call i64 @lanecount.active()
  %rounds = load i64, ${private} %register
  %figures = call { i64, i64, i64 } @lanecount.sum_most_least(i64 %active, i64 %rounds)
  %sum = extractvalue { i64, i64, i64 } %figures, 0
  %most = extractvalue { i64, i64, i64 } %figures, 1
  %least = extractvalue { i64, i64, i64 } %figures, 2
  %is_whole = call i1 @lanecount.is_full(i64 %active, i1 true)
  %full = select i1 %is_whole, i64 %least, i64 0
  %partial = sub i64 %most, %full
  %narrow_size = call i32 @lanecount.wave_size()
  %size = zext i32 %narrow_size to i64
  %full_lanes = mul i64 %full, %size
  %partial_lanes = sub i64 %sum, %full_lanes

  %sampled = call i1 @lanecount.if_sampled(i1 true)
  %adds = call i1 @lanecount.is_first(i64 %active, i1 %sampled)
  %any_full = icmp ne i64 %full, 0
  %adds_full = and i1 %adds, %any_full
  %any_partial = icmp ne i64 %partial, 0
  %adds_partial = and i1 %adds, %any_partial
  %first = call ptr addrspace(1) @lanecount.copy(i32 %bank, i32 %copies, i32 %slots)
  %second = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %first, i32 1)
  %third = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %first, i32 2)
  call void @lanecount.add_if(i1 %adds_full, ptr addrspace(1) %first, i64 %full)
  call void @lanecount.add_if(i1 %adds_partial, ptr addrspace(1) %second, i64 %partial)
  call void @lanecount.add_if(i1 %adds_partial, ptr addrspace(1) %third, i64 %partial_lanes)
  ret void
}

declare i64 @llvm.cttz.i64(i64, i1)
declare i64 @llvm.umax.i64(i64, i64)
declare i64 @llvm.umin.i64(i64, i64)

; One round for each distinct value among the active lanes.
define internal { i64, i64, i64 } @lanecount.sum_most_least_slowly(i64 %active, i64 %value) alwaysinline convergent nounwind {
start:
  %low = trunc i64 %value to i32
  %upper = lshr i64 %value, 32
  %high = trunc i64 %upper to i32
  br label %round
round:
  %waiting = phi i64 [ %active, %start ], [ %still_waiting, %round ]
  %sum = phi i64 [ 0, %start ], [ %new_sum, %round ]
  %most = phi i64 [ 0, %start ], [ %new_most, %round ]
  %least = phi i64 [ -1, %start ], [ %new_least, %round ]
  %first = call i64 @llvm.cttz.i64(i64 %waiting, i1 true)
  %lane = trunc i64 %first to i32
  %their_low = call i32 @lanecount.read_lane(i64 %active, i32 %low, i32 %lane)
  %their_high = call i32 @lanecount.read_lane(i64 %active, i32 %high, i32 %lane)
  %wide_low = zext i32 %their_low to i64
  %wide_high = zext i32 %their_high to i64
  %their_upper = shl i64 %wide_high, 32
  %theirs = or i64 %their_upper, %wide_low
  %is_same = icmp eq i64 %value, %theirs
  %same = call i64 @lanecount.ballot(i64 %active, i1 %is_same)
  %narrow_times = call i32 @lanecount.population(i64 %same)
  %times = zext i32 %narrow_times to i64
  %part = mul i64 %theirs, %times
  %new_sum = add i64 %sum, %part
  %new_most = call i64 @llvm.umax.i64(i64 %most, i64 %theirs)
  %new_least = call i64 @llvm.umin.i64(i64 %least, i64 %theirs)
  %still_waiting = xor i64 %waiting, %same
  %finished = icmp eq i64 %still_waiting, 0
  br i1 %finished, label %done, label %round
done:
  %one = insertvalue { i64, i64, i64 } poison, i64 %new_sum, 0
  %two = insertvalue { i64, i64, i64 } %one, i64 %new_most, 1
  %three = insertvalue { i64, i64, i64 } %two, i64 %new_least, 2
  ret { i64, i64, i64 } %three
}
