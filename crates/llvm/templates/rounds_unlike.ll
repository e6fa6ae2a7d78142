; A wave ran as many rounds as its busiest lane, and was full in as many as its idlest. The three
; slots are for the full rounds, the others, and the lanes in those. So that sums fit in 32 bits,
; very many rounds are added in parts.
define internal void @lanecount.flush_rounds(i64 %active, i64 %rounds, ptr addrspace(1) %copy, i32 %index) alwaysinline convergent nounwind {
start:
  br label %part
part:
  %left = phi i64 [ %rounds, %start ], [ %still_left, %added ]
  %wide_part = call i64 @llvm.umin.i64(i64 %left, i64 ${largest_part})
  %own = trunc i64 %wide_part to i32
  %figures = call { i32, i32, i32 } @lanecount.sum_most_least(i64 %active, i32 %own)
  %sum = extractvalue { i32, i32, i32 } %figures, 0
  %most = extractvalue { i32, i32, i32 } %figures, 1
  %least = extractvalue { i32, i32, i32 } %figures, 2
  %is_whole = call i1 @lanecount.is_full(i64 %active, i1 true)
  %full = select i1 %is_whole, i32 %least, i32 0
  %partial = sub i32 %most, %full
  %size = call i32 @lanecount.wave_size()
  %full_lanes = mul i32 %full, %size
  %partial_lanes = sub i32 %sum, %full_lanes
  %any = icmp ne i32 %most, 0
  %sampled = call i1 @lanecount.if_sampled(i1 %any)
  %adds = call i1 @lanecount.is_first(i64 %active, i1 %sampled)
  br i1 %adds, label %add, label %added
add:
  %slots = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 %index)
  call void @lanecount.add_unless_zero(ptr addrspace(1) %slots, i32 0, i32 %full)
  call void @lanecount.add_unless_zero(ptr addrspace(1) %slots, i32 1, i32 %partial)
  call void @lanecount.add_unless_zero(ptr addrspace(1) %slots, i32 2, i32 %partial_lanes)
  br label %added
added:
  %still_left = sub i64 %left, %wide_part
  %more = icmp eq i32 %most, ${largest_part}
  br i1 %more, label %part, label %done, !prof !{!"branch_weights", i32 1, i32 1000}
done:
  ret void
}

declare i64 @llvm.umin.i64(i64, i64)

