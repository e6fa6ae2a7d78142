; A lane shifts its halves out one by one, and adds each to memory. Unrolled, that would take two
; more registers for each half.
define internal void ${name}(${registers}) alwaysinline nounwind {
start:
  %bits.0 = add i32 0, 0
  ${ors}
  %full_bits = and i32 %bits.${count}, ${full_bits}
  %is_full = icmp ne i32 %full_bits, 0
  br i1 %is_full, label %flush, label %done, !prof !{!"branch_weights", i32 1, i32 500}
flush:
  %copy = call ptr addrspace(1) @lanecount.copy(${bank})
  %first = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 ${slot})
  br label %half
half:
  %slot = phi ptr addrspace(1) [ %first, %flush ], [ %next, %half ]
  %left.0 = add i32 0, 0
  %old.0 = add i32 0, 0
${shifts}
  %count = and i32 %old.${count}, 65535
  %amount = zext i32 %count to i64
  %adds = call i1 @lanecount.if_sampled(i1 true)
  call void @lanecount.add_if(i1 %adds, ptr addrspace(1) %slot, i64 %amount)
  %next = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %slot, i32 1)
  %more = icmp ne i32 %left.${count}, 0
  br i1 %more, label %half, label %done
done:
  ret void
}

