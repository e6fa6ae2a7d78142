; The sum over the active lanes, in the one instruction that sm_80 brought.

declare i32 @llvm.nvvm.redux.sync.add(i32, i32)

define internal i32 @lanecount.sum(i64 %active, i32 %value) alwaysinline convergent nounwind {
  %mask = trunc i64 %active to i32
  %sum = call i32 @llvm.nvvm.redux.sync.add(i32 %value, i32 %mask)
  ret i32 %sum
}

declare i32 @llvm.nvvm.redux.sync.umax(i32, i32)
declare i32 @llvm.nvvm.redux.sync.umin(i32, i32)

define internal { i64, i64, i64 } @lanecount.sum_most_least(i64 %active, i64 %value) alwaysinline convergent nounwind {
  %mask = trunc i64 %active to i32
  %capped = call i64 @llvm.umin.i64(i64 %value, i64 ${wide_limit})
  %small = trunc i64 %capped to i32
  %most = call i32 @llvm.nvvm.redux.sync.umax(i32 %small, i32 %mask)
  %least = call i32 @llvm.nvvm.redux.sync.umin(i32 %small, i32 %mask)
  %sum = call i32 @lanecount.sum(i64 %active, i32 %small)
  %is_large = icmp eq i32 %most, ${wide_limit}
  br i1 %is_large, label %large, label %usual, !prof !{!"branch_weights", i32 1, i32 1000}
large:
  %figures = call { i64, i64, i64 } @lanecount.sum_most_least_slowly(i64 %active, i64 %value)
  ret { i64, i64, i64 } %figures
usual:
  %wide_sum = zext i32 %sum to i64
  %wide_most = zext i32 %most to i64
  %wide_least = zext i32 %least to i64
  %one = insertvalue { i64, i64, i64 } poison, i64 %wide_sum, 0
  %two = insertvalue { i64, i64, i64 } %one, i64 %wide_most, 1
  %three = insertvalue { i64, i64, i64 } %two, i64 %wide_least, 2
  ret { i64, i64, i64 } %three
}
