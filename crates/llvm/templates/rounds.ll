; Adds the counters of dwindling sites. Mostly a whole wave's lanes agree on each of them, and then
; the n-th lane adds the n-th as its full rounds.
define internal void ${name}(${registers}) alwaysinline convergent nounwind {
  %active = call i64 @lanecount.active()
  %copy = call ptr addrspace(1) @lanecount.copy(i32 ${bank}, i32 ${copies}, i32 ${stride})
  %lane = call i32 @lanecount.lane()
  %agreed.0 = call i1 @lanecount.is_full(i64 %active, i1 true)
  %picked.0 = add i64 0, 0
${comparisons}
  br i1 %agreed.${count}, label %alike, label %unlike
alike:
  %matters = icmp ne i64 %picked.${count}, 0
  %adds = call i1 @lanecount.if_sampled(i1 %matters)
  %index = mul i32 %lane, 3
  %slot = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 %index)
  call void @lanecount.add_if(i1 %adds, ptr addrspace(1) %slot, i64 %picked.${count})
  ret void
unlike:
  ${flushes}
  ret void
}

