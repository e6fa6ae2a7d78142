; Each lane shifts its registers out one by one, and adds their fields to memory. Unrolled, that would
; take more registers.
define internal void @lanecount.spill.${count}(i32 %bits, i32 %bank, i32 %copies, i32 %copy_stride, i32 %first, i32 %stride, ${registers}) alwaysinline convergent nounwind {
start:
  %is_half_full = icmp ne i32 %bits, 0
  %due = call i64 @llvm.amdgcn.ballot.i64(i1 %is_half_full)
  %is_due = icmp ne i64 %due, 0
  br i1 %is_due, label %spill, label %done, !prof !{!"branch_weights", i32 1, i32 500}
spill:
  %copy = call ptr addrspace(1) @lanecount.copy(i32 %bank, i32 %copies, i32 %copy_stride)
  %own_first = call i32 @lanecount.as_own(i32 %first)
  br label %register
register:
  %column = phi i32 [ %own_first, %spill ], [ %next, %register ]
  %old.${count} = add i32 0, 0
  %left.${count} = add i32 0, 0
${shifts}
  call void @lanecount.add_fields(ptr addrspace(1) %copy, i32 %column, i32 %stride, i32 %old.0)
  %next = add i32 %column, 1
  %more = icmp ne i32 %left.0, 0
  br i1 %more, label %register, label %done
done:
  ret void
}

