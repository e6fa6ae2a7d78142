; The wave votes, so that lanes whose counts differ do not each flush on their own.
define internal void ${name}(${registers}) alwaysinline convergent nounwind {
  %bits.0 = add i32 0, 0
  ${ors}
  %full_bits = and i32 %bits.${count}, ${full_bits}
  %is_full = icmp ne i32 %full_bits, 0
  %any = call i1 @lanecount.any(i1 %is_full)
  br i1 %any, label %flush, label %done, !prof !{!"branch_weights", i32 1, i32 127}
flush:
  call void ${flush}(${registers})
  br label %done
done:
  ret void
}

