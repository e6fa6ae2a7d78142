; The flush of flags.

declare i32 @llvm.ctpop.i32(i32)
declare i32 @llvm.fshr.i32(i32, i32, i32)

; One step in transposing 32 lanes' bits: lanes `%distance` apart swap groups of that many bits.
; `%low` has the lower group of each pair.
define internal i32 @lanecount.swap_groups(i32 %own, i32 %theirs, i32 %lane, i32 %distance, i32 %low) alwaysinline nounwind {
  %side = and i32 %lane, %distance
  %twice = shl i32 %side, 1
  %turn = sub i32 %twice, %distance
  %moved = call i32 @llvm.fshr.i32(i32 %theirs, i32 %theirs, i32 %turn)
  %keeps = call i32 @llvm.fshr.i32(i32 %low, i32 %low, i32 %side)
  %takes = xor i32 %keeps, -1
  %kept = and i32 %own, %keeps
  %taken = and i32 %moved, %takes
  %result = or i32 %kept, %taken
  ret i32 %result
}

; In a full wavefront, how many lanes have the flag of this lane's number.
define internal i32 @lanecount.transposed_flags(i32 %bits) alwaysinline convergent nounwind {
  %lane = call i32 @lanecount.lane()
  %theirs.1 = call i32 @lanecount.across.1(i32 %bits)
  %bits.1 = call i32 @lanecount.swap_groups(i32 %bits, i32 %theirs.1, i32 %lane, i32 1, i32 u0x55555555)
  %theirs.2 = call i32 @lanecount.across.2(i32 %bits.1)
  %bits.2 = call i32 @lanecount.swap_groups(i32 %bits.1, i32 %theirs.2, i32 %lane, i32 2, i32 u0x33333333)
  %theirs.4 = call i32 @lanecount.across.4(i32 %bits.2)
  %bits.4 = call i32 @lanecount.swap_groups(i32 %bits.2, i32 %theirs.4, i32 %lane, i32 4, i32 u0x0f0f0f0f)
  %theirs.8 = call i32 @lanecount.across.8(i32 %bits.4)
  %bits.8 = call i32 @lanecount.swap_groups(i32 %bits.4, i32 %theirs.8, i32 %lane, i32 8, i32 u0x00ff00ff)
  %theirs.16 = call i32 @lanecount.across.16(i32 %bits.8)
  %bits.16 = call i32 @lanecount.swap_groups(i32 %bits.8, i32 %theirs.16, i32 %lane, i32 16, i32 u0x0000ffff)
  %half = call i32 @llvm.ctpop.i32(i32 %bits.16)
  %size = call i32 @lanecount.wave_size()
  %other_half = call i32 @lanecount.across.32(i32 %half)
  %has_halves = icmp eq i32 %size, 64
  %more = select i1 %has_halves, i32 %other_half, i32 0
  %whole = add i32 %half, %more
  ret i32 %whole
}

; Gives that to the lane of one flag.
define internal i32 @lanecount.voted_flag(i32 %bits, i32 %column, i32 %columns, i32 %before) alwaysinline convergent nounwind {
  %bit = shl i32 1, %column
  %own = and i32 %bits, %bit
  %is_set = icmp ne i32 %own, 0
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %is_set)
  %lanes = call i32 @lanecount.population(i64 %votes)
  %written = call i32 @llvm.amdgcn.writelane(i32 %lanes, i32 %column, i32 %before)
  %exists = icmp ult i32 %column, %columns
  %after = select i1 %exists, i32 %written, i32 %before
  ret i32 %after
}

define internal void @lanecount.add_flag(ptr addrspace(1) %bank, i32 %first, i32 %stride, i32 %column, i32 %lanes, i32 %columns, i32 %first_with_waves) alwaysinline nounwind {
start:
  %matters = icmp ne i32 %lanes, 0
  br i1 %matters, label %add, label %done, !prof !{!"branch_weights", i32 1000, i32 1}
add:
  %size = call i32 @lanecount.wave_size()
  %is_partial = icmp ne i32 %lanes, %size
  %any_has_waves = icmp ult i32 %first_with_waves, %columns
  %is_among_them = icmp uge i32 %column, %first_with_waves
  %wants_waves = and i1 %any_has_waves, %is_among_them
  %has_waves = and i1 %wants_waves, %is_partial
  %row = select i1 %has_waves, i32 %stride, i32 0
  %top = add i32 %first, %column
  %lanes_slot = add i32 %top, %row
  call void @lanecount.add(ptr addrspace(1) %bank, i32 %lanes_slot, i32 %lanes)
  %waves = zext i1 %has_waves to i32
  %waves_slot = add i32 %lanes_slot, %stride
  call void @lanecount.add(ptr addrspace(1) %bank, i32 %waves_slot, i32 %waves)
  br label %done
done:
  ret void
}

; The n-th active lane adds the n-th flag's lanes. With fewer lanes than flags, they go round again.
define internal void @lanecount.sum_flags(ptr addrspace(1) %bank, i32 %first, i32 %stride, i32 %bits, i32 %columns, i32 %first_with_waves) alwaysinline convergent nounwind {
start:
  %active = call i64 @lanecount.active()
  %rank = call i32 @lanecount.rank(i64 %active)
  %can_exchange = call i1 @lanecount.can_exchange(i64 %active)
  br i1 %can_exchange, label %full, label %exchanged, !prof !{!"branch_weights", i32 8, i32 1}
full:
  %lane = call i32 @lanecount.lane()
  %voted.0 = add i32 0, 0
${flag_votes}
  %transposed = call i32 @lanecount.transposed_flags(i32 %bits)
  %has_flag = icmp ult i32 %lane, %columns
  %of_own = select i1 %has_flag, i32 %transposed, i32 0
  %are_few = icmp ule i32 %columns, ${most_voted_flags}
  %lanes = select i1 %are_few, i32 %voted.${most_voted_flags}, i32 %of_own
  call void @lanecount.add_flag(ptr addrspace(1) %bank, i32 %first, i32 %stride, i32 %lane, i32 %lanes, i32 %columns, i32 %first_with_waves)
  br label %exchanged
exchanged:
  %same_active = call i64 @lanecount.unknown(i64 %active)
  %has_exchanged = call i1 @lanecount.can_exchange(i64 %same_active)
  br i1 %has_exchanged, label %done, label %round, !prof !{!"branch_weights", i32 8, i32 1}
round:
  %base = phi i32 [ 0, %exchanged ], [ %next, %round ]
  %column = add i32 %base, %rank
  %position = and i32 %column, 31
  %sum = call i32 @lanecount.sum_field(i32 %bits, i32 %position, i32 1, i32 0)
  %exists = icmp ult i32 %column, %columns
  %count = select i1 %exists, i32 %sum, i32 0
  call void @lanecount.add_flag(ptr addrspace(1) %bank, i32 %first, i32 %stride, i32 %column, i32 %count, i32 %columns, i32 %first_with_waves)
  %takers = call i32 @lanecount.population(i64 %active)
  %next = add i32 %base, %takers
  %more = icmp ult i32 %next, %columns
  br i1 %more, label %round, label %done
done:
  ret void
}
