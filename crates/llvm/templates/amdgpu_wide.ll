; Where the lanes agree on all wide registers, the n-th adds the n-th. Otherwise the registers are
; shifted out one by one, which keeps the code small.
define internal void @lanecount.flush_wide.${count}(ptr addrspace(1) %copy, i32 %first, i32 %stride, ${registers}) alwaysinline convergent nounwind {
start:
  %active = call i64 @lanecount.active()
  %rank = call i32 @lanecount.rank(i64 %active)
  %differences.0 = add i32 0, 0
  %own.0 = add i32 0, 0
${comparisons}
  %is_like = icmp eq i32 %differences.${count}, 0
  %agreed = call i1 @lanecount.holds_for_all(i1 %is_like)
  br i1 %agreed, label %alike, label %register, !prof !{!"branch_weights", i32 8, i32 1}
alike:
  %size = call i32 @lanecount.wave_size()
  %all = mul i32 %own.${count}, %size
  %slot = add i32 %first, %rank
  call void @lanecount.add(ptr addrspace(1) %copy, i32 %slot, i32 %all)
  ret void
register:
  %column = phi i32 [ 0, %start ], [ %next, %register ]
${shifts}
  %left.${count} = add i64 0, 0
  %own_first = add i32 %first, %column
  call void @lanecount.add_wide(ptr addrspace(1) %copy, i32 %own_first, i32 %stride, i64 %left.0)
  %next = add i32 %column, 1
  %more = icmp ult i32 %next, ${count}
  br i1 %more, label %register, label %done
done:
  ret void
}

