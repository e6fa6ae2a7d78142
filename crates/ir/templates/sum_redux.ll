; The sum over the active lanes, in the one instruction that sm_80 brought.

declare i32 @llvm.nvvm.redux.sync.add(i32, i32)

define internal i32 @lanecount.sum(i64 %active, i32 %value) alwaysinline convergent nounwind {
  %mask = trunc i64 %active to i32
  %sum = call i32 @llvm.nvvm.redux.sync.add(i32 %value, i32 %mask)
  ret i32 %sum
}
