; A lane with a wide count that could overflow the wave's sum first adds its wide counts itself.
define internal void ${name}(${registers}) alwaysinline convergent nounwind {
  %copy = call ptr addrspace(1) @lanecount.copy(${bank})
  %active = call i64 @lanecount.active()
  %bits.0 = add i64 0, 0
  ${ors}
  %is_large = icmp uge i64 %bits.${wides}, ${wide_limit}
  br i1 %is_large, label %large, label %sum, !prof !{!"branch_weights", i32 1, i32 1000}
large:
  ${adds_alone}
  br label %sum
sum:
  ${adds}
  ${clears}
  ret void
}

