; Sums over a wavefront. The lanes of a full one exchange values, in a step for each bit of a lane's
; number. In any other, each distinct value takes a round.

declare i32 @llvm.umax.i32(i32, i32)
declare i32 @llvm.umin.i32(i32, i32)
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32, i32, i32, i1)
declare i32 @llvm.amdgcn.ds.swizzle(i32, i32)
declare i32 @llvm.amdgcn.ds.bpermute(i32, i32)

define internal i1 @lanecount.can_exchange(i64 %active) alwaysinline nounwind {
  %result = call i1 @lanecount.is_full(i64 %active, i1 ${permutes_whole_wave})
  ret i1 %result
}

; The value of the lane whose number differs in this bit.
define internal i32 @lanecount.across.1(i32 %value) alwaysinline convergent nounwind {
  %theirs = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %value, i32 u0xb1, i32 15, i32 15, i1 true)
  ret i32 %theirs
}

define internal i32 @lanecount.across.2(i32 %value) alwaysinline convergent nounwind {
  %theirs = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %value, i32 u0x4e, i32 15, i32 15, i1 true)
  ret i32 %theirs
}

define internal i32 @lanecount.across.4(i32 %value) alwaysinline convergent nounwind {
  %theirs = call i32 @llvm.amdgcn.ds.swizzle(i32 %value, i32 u0x101f)
  ret i32 %theirs
}

define internal i32 @lanecount.across.8(i32 %value) alwaysinline convergent nounwind {
  %theirs = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %value, i32 u0x128, i32 15, i32 15, i1 true)
  ret i32 %theirs
}

define internal i32 @lanecount.across.16(i32 %value) alwaysinline convergent nounwind {
  %theirs = call i32 @llvm.amdgcn.ds.swizzle(i32 %value, i32 u0x401f)
  ret i32 %theirs
}

define internal i32 @lanecount.across.32(i32 %value) alwaysinline convergent nounwind {
  %lane = call i32 @lanecount.lane()
  %opposite = xor i32 %lane, 32
  %address = shl i32 %opposite, 2
  %theirs = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %value)
  ret i32 %theirs
}

; Adds a field of each lane's choice to `%before`, in one round for each distinct value but 0.
define internal i32 @lanecount.sum_field(i32 %value, i32 %position, i32 %mask, i32 %before) alwaysinline convergent nounwind {
start:
  %matters = icmp ne i32 %value, 0
  %all = call i64 @llvm.amdgcn.ballot.i64(i1 %matters)
  %any = icmp ne i64 %all, 0
  br i1 %any, label %round, label %done
round:
  %waiting = phi i64 [ %all, %start ], [ %still_waiting, %round ]
  %sum = phi i32 [ %before, %start ], [ %new_sum, %round ]
  %theirs = call i32 @lanecount.of_first(i64 %waiting, i32 %value)
  %is_same = icmp eq i32 %value, %theirs
  %same = call i64 @llvm.amdgcn.ballot.i64(i1 %is_same)
  %times = call i32 @lanecount.population(i64 %same)
  %shifted = lshr i32 %theirs, %position
  %field = and i32 %shifted, %mask
  %part = mul i32 %field, %times
  %new_sum = add i32 %sum, %part
  %still_waiting = xor i64 %waiting, %same
  %finished = icmp eq i64 %still_waiting, 0
  br i1 %finished, label %done, label %round
done:
  %result = phi i32 [ %before, %start ], [ %new_sum, %round ]
  ret i32 %result
}

; Above the third field, all bits are 0.
define internal i32 @lanecount.sum_third(i32 %wanted, i32 %column, i32 %position, i32 %value, i32 %before) alwaysinline convergent nounwind {
  %is_wanted = icmp eq i32 %wanted, %column
  %own_position = select i1 %is_wanted, i32 %position, i32 30
  %sum = call i32 @lanecount.sum_field(i32 %value, i32 %own_position, i32 1023, i32 %before)
  ret i32 %sum
}

define internal i32 @lanecount.outer_thirds(i32 %fields) alwaysinline nounwind {
  %low = and i32 %fields, 1023
  %third = lshr i32 %fields, 20
  %high = shl i32 %third, 16
  %both = or i32 %low, %high
  ret i32 %both
}

; The value that the first of these lanes has.
define internal i32 @lanecount.of_first(i64 %lanes, i32 %value) alwaysinline convergent nounwind {
  %wide = call i64 @llvm.cttz.i64(i64 %lanes, i1 true)
  %lane = trunc i64 %wide to i32
  %theirs = call i32 @llvm.amdgcn.readlane(i32 %value, i32 %lane)
  ret i32 %theirs
}

; Each round goes on to a lane that has more.
define internal i32 @lanecount.greatest(i32 %value) alwaysinline convergent nounwind {
start:
  %active = call i64 @lanecount.active()
  br label %round
round:
  %lanes = phi i64 [ %active, %start ], [ %with_more, %round ]
  %theirs = call i32 @lanecount.of_first(i64 %lanes, i32 %value)
  %is_more = icmp ugt i32 %value, %theirs
  %with_more = call i64 @llvm.amdgcn.ballot.i64(i1 %is_more)
  %finished = icmp eq i64 %with_more, 0
  br i1 %finished, label %done, label %round
done:
  ret i32 %theirs
}

define internal { i32, i32, i32 } @lanecount.sum_most_least(i32 %value) alwaysinline convergent nounwind {
start:
  %active = call i64 @lanecount.active()
  br label %round
round:
  %waiting = phi i64 [ %active, %start ], [ %still_waiting, %round ]
  %sum = phi i32 [ 0, %start ], [ %new_sum, %round ]
  %most = phi i32 [ 0, %start ], [ %new_most, %round ]
  %least = phi i32 [ -1, %start ], [ %new_least, %round ]
  %theirs = call i32 @lanecount.of_first(i64 %waiting, i32 %value)
  %is_same = icmp eq i32 %value, %theirs
  %same = call i64 @llvm.amdgcn.ballot.i64(i1 %is_same)
  %times = call i32 @lanecount.population(i64 %same)
  %part = mul i32 %theirs, %times
  %new_sum = add i32 %sum, %part
  %new_most = call i32 @llvm.umax.i32(i32 %most, i32 %theirs)
  %new_least = call i32 @llvm.umin.i32(i32 %least, i32 %theirs)
  %still_waiting = xor i64 %waiting, %same
  %finished = icmp eq i64 %still_waiting, 0
  br i1 %finished, label %done, label %round
done:
  %is_whole = call i1 @lanecount.is_full(i64 %active, i1 true)
  %full = select i1 %is_whole, i32 %new_least, i32 0
  %one = insertvalue { i32, i32, i32 } poison, i32 %new_sum, 0
  %two = insertvalue { i32, i32, i32 } %one, i32 %new_most, 1
  %three = insertvalue { i32, i32, i32 } %two, i32 %full, 2
  ret { i32, i32, i32 } %three
}

; The same, where the lanes can exchange values.
define internal { i32, i32, i32 } @lanecount.exchanged_figures(i32 %value) alwaysinline convergent nounwind {
  %sum.1 = add i32 %value, 0
  %most.1 = add i32 %value, 0
  %least.1 = add i32 %value, 0
${figure_exchanges}
  %sum = call i32 @llvm.amdgcn.readlane(i32 %sum.${wave_size}, i32 0)
  %most = call i32 @llvm.amdgcn.readlane(i32 %most.${wave_size}, i32 0)
  %least = call i32 @llvm.amdgcn.readlane(i32 %least.${wave_size}, i32 0)
  %one = insertvalue { i32, i32, i32 } poison, i32 %sum, 0
  %two = insertvalue { i32, i32, i32 } %one, i32 %most, 1
  %three = insertvalue { i32, i32, i32 } %two, i32 %least, 2
  ret { i32, i32, i32 } %three
}

define internal { i32, i32, i32 } @lanecount.figures(i32 %value, i1 %may_exchange) alwaysinline convergent nounwind {
  %active = call i64 @lanecount.active()
  %can_exchange = call i1 @lanecount.can_exchange(i64 %active)
  %exchanges = and i1 %can_exchange, %may_exchange
  br i1 %exchanges, label %exchange, label %by_values
exchange:
  %exchanged = call { i32, i32, i32 } @lanecount.exchanged_figures(i32 %value)
  ret { i32, i32, i32 } %exchanged
by_values:
  %figures = call { i32, i32, i32 } @lanecount.sum_most_least(i32 %value)
  ret { i32, i32, i32 } %figures
}
