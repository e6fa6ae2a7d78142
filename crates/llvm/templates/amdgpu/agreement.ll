; What the short cut of a flush is made of.

define internal i64 @lanecount.widen.i32(i32 %value) alwaysinline nounwind {
  %wide = zext i32 %value to i64
  ret i64 %wide
}

define internal i64 @lanecount.widen.i64(i64 %value) alwaysinline nounwind {
  ret i64 %value
}

; Leaves `%so_far` as it is if this lane's value is `%theirs`, and has only allowed bits.
define internal i32 @lanecount.differences(i64 %value, i32 %theirs, i32 %allowed, i32 %so_far) alwaysinline nounwind {
  %low = trunc i64 %value to i32
  %upper = lshr i64 %value, 32
  %high = trunc i64 %upper to i32
  %wanted = and i32 %theirs, %allowed
  %unlike = xor i32 %low, %wanted
  %own = or i32 %unlike, %high
  %result = or i32 %so_far, %own
  ret i32 %result
}

; The first flag goes to lane `%first`, and so on.
define internal i32 @lanecount.pick_flag(i32 %bits, i32 %first, i32 %before) alwaysinline nounwind {
  %lane = call i32 @lanecount.lane()
  %wide_lane = zext i32 %lane to i64
  %wide_first = zext i32 %first to i64
  %wide_bits = zext i32 %bits to i64
  %placed = shl i64 %wide_bits, %wide_first
  %shifted = lshr i64 %placed, %wide_lane
  %low = trunc i64 %shifted to i32
  %own = and i32 %low, 1
  %after = or i32 %before, %own
  ret i32 %after
}

define internal void @lanecount.add_for_all(ptr addrspace(1) %bank, i32 %first, i32 %lane, i32 %each) alwaysinline nounwind {
  %index = add i32 %first, %lane
  %size = call i32 @lanecount.wave_size()
  %all = mul nuw i32 %each, %size
  call void @lanecount.add(ptr addrspace(1) %bank, i32 %index, i32 %all)
  ret void
}
