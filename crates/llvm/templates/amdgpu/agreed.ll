; Mostly the wavefront is full, was so at each visit, and its lanes agree. Then the n-th lane adds
; what the n-th slot gets, and nothing needs summing.
define internal void @lanecount.flush.${name}(ptr addrspace(1) %copy, ${registers}) alwaysinline convergent nounwind {
start:
  %differences.0 = add i32 ${out_of_reach}, 0
${comparisons}
  %is_like = icmp eq i32 %differences.${count}, 0
  %agreed = call i1 @lanecount.holds_for_all(i1 %is_like)
  br i1 %agreed, label %alike, label %unlike, !prof !{!"branch_weights", i32 8, i32 1}
alike:
  %lane = call i32 @lanecount.lane()
  %own.0 = add i32 0, 0
${picks}
  %slots = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 ${first})
  call void @lanecount.add_for_all(ptr addrspace(1) %slots, i32 %lane, i32 %own.${picked})
  ret void
unlike:
${sums}
  ret void
}

