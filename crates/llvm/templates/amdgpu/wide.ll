; The registers are shifted out one by one, which keeps the code small.
define internal void @lanecount.sum_wide.${count}(ptr addrspace(1) %bank, i32 %first, i32 %stride, ${registers}) alwaysinline convergent nounwind {
start:
  br label %register
register:
  %column = phi i32 [ 0, %start ], [ %next, %register ]
${shifts}
  %left.${count} = add i64 0, 0
  %own_first = add i32 %first, %column
  call void @lanecount.add_wide(ptr addrspace(1) %bank, i32 %own_first, i32 %stride, i64 %left.0, i1 true)
  %next = add i32 %column, 1
  %more = icmp ult i32 %next, ${count}
  br i1 %more, label %register, label %done
done:
  ret void
}
