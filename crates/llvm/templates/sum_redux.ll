; The sum over the active lanes, in the one instruction that sm_80 brought.

declare i32 @llvm.nvvm.redux.sync.add(i32, i32)

define internal i32 @lanecount.sum(i64 %active, i32 %value) alwaysinline convergent nounwind {
  %mask = trunc i64 %active to i32
  %sum = call i32 @llvm.nvvm.redux.sync.add(i32 %value, i32 %mask)
  ret i32 %sum
}

declare i32 @llvm.nvvm.redux.sync.umax(i32, i32)
declare i32 @llvm.nvvm.redux.sync.umin(i32, i32)

define internal { i32, i32, i32 } @lanecount.sum_most_least(i64 %active, i32 %value) alwaysinline convergent nounwind {
  %mask = trunc i64 %active to i32
  %sum = call i32 @lanecount.sum(i64 %active, i32 %value)
  %most = call i32 @llvm.nvvm.redux.sync.umax(i32 %value, i32 %mask)
  %least = call i32 @llvm.nvvm.redux.sync.umin(i32 %value, i32 %mask)
  %one = insertvalue { i32, i32, i32 } poison, i32 %sum, 0
  %two = insertvalue { i32, i32, i32 } %one, i32 %most, 1
  %three = insertvalue { i32, i32, i32 } %two, i32 %least, 2
  ret { i32, i32, i32 } %three
}
