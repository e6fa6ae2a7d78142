; The sum over the active lanes, one round for each distinct value. Mostly there are one or two.

declare i64 @llvm.cttz.i64(i64, i1)
declare i32 @llvm.umax.i32(i32, i32)
declare i32 @llvm.umin.i32(i32, i32)

define internal { i32, i32, i32 } @lanecount.sum_most_least(i64 %active, i32 %value) alwaysinline convergent nounwind {
start:
  br label %round
round:
  %waiting = phi i64 [ %active, %start ], [ %still_waiting, %round ]
  %sum = phi i32 [ 0, %start ], [ %new_sum, %round ]
  %most = phi i32 [ 0, %start ], [ %new_most, %round ]
  %least = phi i32 [ -1, %start ], [ %new_least, %round ]
  %first = call i64 @llvm.cttz.i64(i64 %waiting, i1 true)
  %lane = trunc i64 %first to i32
  %theirs = call i32 @lanecount.read_lane(i64 %active, i32 %value, i32 %lane)
  %is_same = icmp eq i32 %value, %theirs
  %same = call i64 @lanecount.ballot(i64 %active, i1 %is_same)
  %times = call i32 @lanecount.population(i64 %same)
  %part = mul i32 %theirs, %times
  %new_sum = add i32 %sum, %part
  %new_most = call i32 @llvm.umax.i32(i32 %most, i32 %theirs)
  %new_least = call i32 @llvm.umin.i32(i32 %least, i32 %theirs)
  %still_waiting = xor i64 %waiting, %same
  %finished = icmp eq i64 %still_waiting, 0
  br i1 %finished, label %done, label %round
done:
  %one = insertvalue { i32, i32, i32 } poison, i32 %new_sum, 0
  %two = insertvalue { i32, i32, i32 } %one, i32 %new_most, 1
  %three = insertvalue { i32, i32, i32 } %two, i32 %new_least, 2
  ret { i32, i32, i32 } %three
}

define internal i32 @lanecount.sum(i64 %active, i32 %value) alwaysinline convergent nounwind {
  %figures = call { i32, i32, i32 } @lanecount.sum_most_least(i64 %active, i32 %value)
  %sum = extractvalue { i32, i32, i32 } %figures, 0
  ret i32 %sum
}
