; The wave votes, so that lanes whose clocks differ do not each flush on their own.
define internal void ${name}(${registers}) alwaysinline convergent nounwind {
  %clock = load i32, ${clock}
  %full_bit = and i32 %clock, ${full_bit}
  %is_full = icmp ne i32 %full_bit, 0
  %active = call i64 @lanecount.active()
  %full = call i64 @lanecount.ballot(i64 %active, i1 %is_full)
  %any = icmp ne i64 %full, 0
  br i1 %any, label %flush, label %tick, !prof !{!"branch_weights", i32 1, i32 127}
flush:
  call void ${flush}(${registers})
  br label %tick
tick:
  call void @lanecount.count.i32(${clock}, i32 ${step}, i1 true)
  ret void
}
