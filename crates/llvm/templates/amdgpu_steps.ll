; The steps of a plan that involve the whole wavefront. `%first` and `%stride` are a batch's planes.
; Mostly the wavefront is full and its lanes agree, and then nothing needs summing.

declare i32 @llvm.umax.i32(i32, i32)
declare i32 @llvm.umin.i32(i32, i32)
declare i64 @llvm.umin.i64(i64, i64)
declare i64 @llvm.cttz.i64(i64, i1)
declare i32 @llvm.ctpop.i32(i32)
declare i32 @llvm.fshr.i32(i32, i32, i32)
declare i32 @llvm.amdgcn.ds.swizzle(i32, i32)
declare i32 @llvm.amdgcn.ds.bpermute(i32, i32)

define internal i32 @lanecount.weight(i1 %chosen) alwaysinline convergent nounwind {
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 %chosen)
  %is_first = call i1 @lanecount.is_first(i64 %lanes, i1 true)
  %is_full = call i1 @lanecount.is_full(i64 %lanes, i1 true)
  %partial = select i1 %is_first, i32 u0x100400, i32 u0x400
  %weight = select i1 %is_full, i32 1, i32 %partial
  ret i32 %weight
}

define internal void @lanecount.add(ptr addrspace(1) %copy, i32 %index, i32 %count) alwaysinline nounwind {
  %matters = icmp ne i32 %count, 0
  %adds = call i1 @lanecount.if_sampled(i1 %matters)
  %slot = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 %index)
  %amount = zext i32 %count to i64
  call void @lanecount.add_if(i1 %adds, ptr addrspace(1) %slot, i64 %amount)
  ret void
}

; For an address that all lanes share, the compiler would first sum their adds, lane by lane.
define internal i32 @lanecount.as_own(i32 %index) alwaysinline nounwind {
  %own = call i32 asm sideeffect "", "=v,0"(i32 %index) nounwind willreturn inaccessiblememonly
  ret i32 %own
}

define internal i32 @lanecount.third(i32 %fields, i32 %position) alwaysinline nounwind {
  %shifted = lshr i32 %fields, %position
  %field = and i32 %shifted, 1023
  ret i32 %field
}

define internal void @lanecount.add_fields(ptr addrspace(1) %copy, i32 %first, i32 %stride, i32 %fields) alwaysinline nounwind {
  %second = add i32 %first, %stride
  %third = add i32 %second, %stride
  %low = call i32 @lanecount.third(i32 %fields, i32 0)
  call void @lanecount.add(ptr addrspace(1) %copy, i32 %first, i32 %low)
  %middle = call i32 @lanecount.third(i32 %fields, i32 10)
  call void @lanecount.add(ptr addrspace(1) %copy, i32 %second, i32 %middle)
  %high = call i32 @lanecount.third(i32 %fields, i32 20)
  call void @lanecount.add(ptr addrspace(1) %copy, i32 %third, i32 %high)
  ret void
}

define internal i1 @lanecount.is_like_first(i32 %value, i1 %so_far) alwaysinline convergent nounwind {
  %theirs = call i32 @llvm.amdgcn.readlane(i32 %value, i32 0)
  %is_like = icmp eq i32 %value, %theirs
  %result = and i1 %so_far, %is_like
  ret i1 %result
}

define internal i1 @lanecount.holds_for_all(i1 %vote) alwaysinline convergent nounwind {
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %vote)
  %result = call i1 @lanecount.is_full(i64 %votes, i1 true)
  ret i1 %result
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

; The value that the first of these lanes has.
define internal i32 @lanecount.of_first(i64 %lanes, i32 %value) alwaysinline convergent nounwind {
  %wide = call i64 @llvm.cttz.i64(i64 %lanes, i1 true)
  %lane = trunc i64 %wide to i32
  %theirs = call i32 @llvm.amdgcn.readlane(i32 %value, i32 %lane)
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

; How many lanes have the flag at this lane's `%position`, which in a full wavefront is its rank.
define internal i32 @lanecount.flag_lanes(i32 %bits, i32 %position, i32 %columns) alwaysinline convergent nounwind {
start:
  %active = call i64 @lanecount.active()
  %lane = call i32 @lanecount.rank(i64 %active)
  %are_many = icmp ugt i32 %columns, 4
  %suits = and i1 %are_many, ${permutes_whole_wave}
  %transposes = call i1 @lanecount.is_full(i64 %active, i1 %suits)
  br i1 %transposes, label %transpose, label %by_values
transpose:
  %theirs.1 = call i32 @llvm.amdgcn.ds.swizzle(i32 %bits, i32 u0x41f)
  %bits.1 = call i32 @lanecount.swap_groups(i32 %bits, i32 %theirs.1, i32 %lane, i32 1, i32 u0x55555555)
  %theirs.2 = call i32 @llvm.amdgcn.ds.swizzle(i32 %bits.1, i32 u0x81f)
  %bits.2 = call i32 @lanecount.swap_groups(i32 %bits.1, i32 %theirs.2, i32 %lane, i32 2, i32 u0x33333333)
  %theirs.4 = call i32 @llvm.amdgcn.ds.swizzle(i32 %bits.2, i32 u0x101f)
  %bits.4 = call i32 @lanecount.swap_groups(i32 %bits.2, i32 %theirs.4, i32 %lane, i32 4, i32 u0x0f0f0f0f)
  %theirs.8 = call i32 @llvm.amdgcn.ds.swizzle(i32 %bits.4, i32 u0x201f)
  %bits.8 = call i32 @lanecount.swap_groups(i32 %bits.4, i32 %theirs.8, i32 %lane, i32 8, i32 u0x00ff00ff)
  %theirs.16 = call i32 @llvm.amdgcn.ds.swizzle(i32 %bits.8, i32 u0x401f)
  %bits.16 = call i32 @lanecount.swap_groups(i32 %bits.8, i32 %theirs.16, i32 %lane, i32 16, i32 u0x0000ffff)
  %half = call i32 @llvm.ctpop.i32(i32 %bits.16)
  %size = call i32 @lanecount.wave_size()
  %opposite = xor i32 %lane, 32
  %address = shl i32 %opposite, 2
  %other_half = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %half)
  %has_halves = icmp eq i32 %size, 64
  %more = select i1 %has_halves, i32 %other_half, i32 0
  %whole = add i32 %half, %more
  ret i32 %whole
by_values:
  %sum = call i32 @lanecount.sum_field(i32 %bits, i32 %position, i32 1, i32 0)
  ret i32 %sum
}

; The n-th active lane adds the n-th flag's lanes. With fewer lanes than flags, they go round again.
define internal void @lanecount.flush_flags(ptr addrspace(1) %copy, i32 %first, i32 %stride, i32 %bits, i32 %columns, i32 %first_with_waves) alwaysinline convergent nounwind {
start:
  %slots = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 %first)
  %size = call i32 @lanecount.wave_size()
  %is_like = call i1 @lanecount.is_like_first(i32 %bits, i1 true)
  %agreed = call i1 @lanecount.holds_for_all(i1 %is_like)
  %active = call i64 @lanecount.active()
  %rank = call i32 @lanecount.rank(i64 %active)
  br i1 %agreed, label %alike, label %unlike, !prof !{!"branch_weights", i32 8, i32 1}
alike:
  %wide_bits = zext i32 %bits to i64
  %wide_rank = zext i32 %rank to i64
  %shifted = lshr i64 %wide_bits, %wide_rank
  %is_set = trunc i64 %shifted to i1
  %all = select i1 %is_set, i32 %size, i32 0
  call void @lanecount.add(ptr addrspace(1) %slots, i32 %rank, i32 %all)
  ret void
unlike:
  %base = phi i32 [ 0, %start ], [ %next, %unlike ]
  %index = add i32 %base, %rank
  %position = and i32 %index, 31
  %sum = call i32 @lanecount.flag_lanes(i32 %bits, i32 %position, i32 %columns)
  %exists = icmp ult i32 %index, %columns
  %count = select i1 %exists, i32 %sum, i32 0
  %is_partial = icmp ne i32 %count, %size
  %any_has_waves = icmp ult i32 %first_with_waves, %columns
  %is_among_them = icmp uge i32 %index, %first_with_waves
  %wants_waves = and i1 %any_has_waves, %is_among_them
  %has_waves = and i1 %wants_waves, %is_partial
  %plane = select i1 %has_waves, i32 %stride, i32 0
  %column = add i32 %index, %plane
  call void @lanecount.add(ptr addrspace(1) %slots, i32 %column, i32 %count)
  %one = call i32 @llvm.umin.i32(i32 %count, i32 1)
  %waves = select i1 %has_waves, i32 %one, i32 0
  %wave_column = add i32 %column, %stride
  call void @lanecount.add(ptr addrspace(1) %slots, i32 %wave_column, i32 %waves)
  %lanes = call i32 @lanecount.population(i64 %active)
  %next = add i32 %base, %lanes
  %more = icmp ult i32 %next, %columns
  br i1 %more, label %unlike, label %done
done:
  ret void
}

define internal i32 @lanecount.pick(i32 %wanted, i32 %column, i32 %columns, i32 %value, i32 %otherwise) alwaysinline nounwind {
  %exists = icmp ult i32 %column, %columns
  %is_wanted = icmp eq i32 %wanted, %column
  %takes = and i1 %exists, %is_wanted
  %picked = select i1 %takes, i32 %value, i32 %otherwise
  ret i32 %picked
}

; Above the third field, all bits are 0.
define internal i32 @lanecount.sum_third(i32 %wanted, i32 %column, i32 %position, i32 %value, i32 %before) alwaysinline convergent nounwind {
  %is_wanted = icmp eq i32 %wanted, %column
  %own_position = select i1 %is_wanted, i32 %position, i32 30
  %sum = call i32 @lanecount.sum_field(i32 %value, i32 %own_position, i32 1023, i32 %before)
  ret i32 %sum
}

; Each active lane takes one field. With too few lanes, they go round again.
define internal void @lanecount.flush_thirds(ptr addrspace(1) %copy, i32 %first, i32 %stride, i32 %r0, i32 %r1, i32 %r2, i32 %r3, i32 %r4, i32 %r5, i32 %r6, i32 %r7, i32 %columns, i32 %column_bits) alwaysinline convergent nounwind {
start:
  %slots = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 %first)
  %active = call i64 @lanecount.active()
  %rank = call i32 @lanecount.rank(i64 %active)
  %width = shl i32 1, %column_bits
  %last_column = sub i32 %width, 1
  %agreed.0 = or i1 true, true
  %agreed.1 = call i1 @lanecount.is_like_first(i32 %r0, i1 %agreed.0)
  %agreed.2 = call i1 @lanecount.is_like_first(i32 %r1, i1 %agreed.1)
  %agreed.3 = call i1 @lanecount.is_like_first(i32 %r2, i1 %agreed.2)
  %agreed.4 = call i1 @lanecount.is_like_first(i32 %r3, i1 %agreed.3)
  %agreed.5 = call i1 @lanecount.is_like_first(i32 %r4, i1 %agreed.4)
  %agreed.6 = call i1 @lanecount.is_like_first(i32 %r5, i1 %agreed.5)
  %agreed.7 = call i1 @lanecount.is_like_first(i32 %r6, i1 %agreed.6)
  %agreed.8 = call i1 @lanecount.is_like_first(i32 %r7, i1 %agreed.7)
  %agreed = call i1 @lanecount.holds_for_all(i1 %agreed.8)
  br label %round
round:
  %base = phi i32 [ 0, %start ], [ %next, %add ]
  %index = add i32 %base, %rank
  %column = and i32 %index, %last_column
  %any_plane = lshr i32 %index, %column_bits
  %plane = call i32 @llvm.umin.i32(i32 %any_plane, i32 3)
  %position = mul i32 %plane, 10
  br i1 %agreed, label %alike, label %unlike
alike:
  %own.1 = add i32 %r0, 0
  %own.2 = call i32 @lanecount.pick(i32 %column, i32 1, i32 %columns, i32 %r1, i32 %own.1)
  %own.3 = call i32 @lanecount.pick(i32 %column, i32 2, i32 %columns, i32 %r2, i32 %own.2)
  %own.4 = call i32 @lanecount.pick(i32 %column, i32 3, i32 %columns, i32 %r3, i32 %own.3)
  %own.5 = call i32 @lanecount.pick(i32 %column, i32 4, i32 %columns, i32 %r4, i32 %own.4)
  %own.6 = call i32 @lanecount.pick(i32 %column, i32 5, i32 %columns, i32 %r5, i32 %own.5)
  %own.7 = call i32 @lanecount.pick(i32 %column, i32 6, i32 %columns, i32 %r6, i32 %own.6)
  %own.8 = call i32 @lanecount.pick(i32 %column, i32 7, i32 %columns, i32 %r7, i32 %own.7)
  %field = call i32 @lanecount.third(i32 %own.8, i32 %position)
  %size = call i32 @lanecount.wave_size()
  %all = mul i32 %field, %size
  br label %add
unlike:
  %count.0 = add i32 0, 0
  %count.1 = call i32 @lanecount.sum_third(i32 %column, i32 0, i32 %position, i32 %r0, i32 %count.0)
  %count.2 = call i32 @lanecount.sum_third(i32 %column, i32 1, i32 %position, i32 %r1, i32 %count.1)
  %count.3 = call i32 @lanecount.sum_third(i32 %column, i32 2, i32 %position, i32 %r2, i32 %count.2)
  %count.4 = call i32 @lanecount.sum_third(i32 %column, i32 3, i32 %position, i32 %r3, i32 %count.3)
  %count.5 = call i32 @lanecount.sum_third(i32 %column, i32 4, i32 %position, i32 %r4, i32 %count.4)
  %count.6 = call i32 @lanecount.sum_third(i32 %column, i32 5, i32 %position, i32 %r5, i32 %count.5)
  %count.7 = call i32 @lanecount.sum_third(i32 %column, i32 6, i32 %position, i32 %r6, i32 %count.6)
  %count.8 = call i32 @lanecount.sum_third(i32 %column, i32 7, i32 %position, i32 %r7, i32 %count.7)
  br label %add
add:
  %sum = phi i32 [ %all, %alike ], [ %count.8, %unlike ]
  %exists = icmp ult i32 %column, %columns
  %count = select i1 %exists, i32 %sum, i32 0
  %row = mul i32 %plane, %stride
  %slot = add i32 %row, %column
  call void @lanecount.add(ptr addrspace(1) %slots, i32 %slot, i32 %count)
  %lanes = call i32 @lanecount.population(i64 %active)
  %next = add i32 %base, %lanes
  %end = mul i32 %width, 3
  %more = icmp ult i32 %next, %end
  br i1 %more, label %round, label %done
done:
  ret void
}

; Leaves `%so_far` as it is if this lane has the first lane's visits, and their sum fits in 32 bits.
define internal i32 @lanecount.differences(i64 %visits, i32 %so_far) alwaysinline convergent nounwind {
  %low = trunc i64 %visits to i32
  %upper = lshr i64 %visits, 32
  %high = trunc i64 %upper to i32
  %theirs = call i32 @llvm.amdgcn.readlane(i32 %low, i32 0)
  %small = and i32 %theirs, u0x3ffffff
  %unlike = xor i32 %low, %small
  %own = or i32 %unlike, %high
  %result = or i32 %so_far, %own
  ret i32 %result
}

; With the rank in the address, the compiler does not look for other lanes that add to it. So that
; sums fit in 32 bits, very many visits are added in parts.
define internal void @lanecount.add_wide(ptr addrspace(1) %copy, i32 %first, i32 %stride, i64 %visits) alwaysinline convergent nounwind {
start:
  %active = call i64 @lanecount.active()
  %rank = call i32 @lanecount.rank(i64 %active)
  %is_first = icmp eq i32 %rank, 0
  %size = call i32 @lanecount.wave_size()
  %full_slot = add i32 %first, %rank
  br label %part
part:
  %left = phi i64 [ %visits, %start ], [ %still_left, %added ]
  %wide_part = call i64 @llvm.umin.i64(i64 %left, i64 u0x3ffffff)
  %own = trunc i64 %wide_part to i32
  %figures = call { i32, i32, i32 } @lanecount.sum_most_least(i32 %own)
  %sum = extractvalue { i32, i32, i32 } %figures, 0
  %most = extractvalue { i32, i32, i32 } %figures, 1
  %full = extractvalue { i32, i32, i32 } %figures, 2
  br i1 %is_first, label %add, label %added
add:
  %full_lanes = mul i32 %full, %size
  call void @lanecount.add(ptr addrspace(1) %copy, i32 %full_slot, i32 %full_lanes)
  %lanes_slot = add i32 %full_slot, %stride
  %lanes = sub i32 %sum, %full_lanes
  call void @lanecount.add(ptr addrspace(1) %copy, i32 %lanes_slot, i32 %lanes)
  %waves_slot = add i32 %lanes_slot, %stride
  %waves = sub i32 %most, %full
  call void @lanecount.add(ptr addrspace(1) %copy, i32 %waves_slot, i32 %waves)
  br label %added
added:
  %still_left = sub i64 %left, %wide_part
  %more = icmp eq i32 %most, u0x3ffffff
  br i1 %more, label %part, label %done, !prof !{!"branch_weights", i32 1, i32 1000}
done:
  ret void
}

; Adds the trips to memory if they are many, and then returns 0. Otherwise returns them.
define internal i32 @lanecount.few_trips(i1 %are_many, i64 %trips, i32 %bank, i32 %copies, i32 %copy_stride, i32 %first, i32 %stride) alwaysinline convergent nounwind {
start:
  br i1 %are_many, label %flush, label %few
flush:
  %copy = call ptr addrspace(1) @lanecount.copy(i32 %bank, i32 %copies, i32 %copy_stride)
  call void @lanecount.add_wide(ptr addrspace(1) %copy, i32 %first, i32 %stride, i64 %trips)
  ret i32 0
few:
  %own = trunc i64 %trips to i32
  ret i32 %own
}

define internal i32 @lanecount.lanes_trips(i64 %trips, i32 %bank, i32 %copies, i32 %copy_stride, i32 %first, i32 %stride, i32 %weight) alwaysinline nounwind {
start:
  %are_many = icmp uge i64 %trips, ${many_trips}
  br i1 %are_many, label %alone, label %few
alone:
  %copy = call ptr addrspace(1) @lanecount.copy(i32 %bank, i32 %copies, i32 %copy_stride)
  %own_first = call i32 @lanecount.as_own(i32 %first)
  %slot = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 %own_first)
  %adds = call i1 @lanecount.if_sampled(i1 true)
  call void @lanecount.add_if(i1 %adds, ptr addrspace(1) %slot, i64 %trips)
  ret i32 0
few:
  %own = trunc i64 %trips to i32
  %amount = mul i32 %own, %weight
  ret i32 %amount
}

define internal i32 @lanecount.even_trips(i64 %trips, i32 %bank, i32 %copies, i32 %copy_stride, i32 %first, i32 %stride, i32 %weight) alwaysinline convergent nounwind {
  %are_many = icmp uge i64 %trips, ${many_trips}
  %own = call i32 @lanecount.few_trips(i1 %are_many, i64 %trips, i32 %bank, i32 %copies, i32 %copy_stride, i32 %first, i32 %stride)
  %amount = mul i32 %own, %weight
  ret i32 %amount
}

define internal i32 @lanecount.uneven_trips(i64 %trips, i32 %bank, i32 %copies, i32 %copy_stride, i32 %first, i32 %stride) alwaysinline convergent nounwind {
  %is_many = icmp uge i64 %trips, ${many_trips}
  %many = call i64 @llvm.amdgcn.ballot.i64(i1 %is_many)
  %are_many = icmp ne i64 %many, 0
  %own = call i32 @lanecount.few_trips(i1 %are_many, i64 %trips, i32 %bank, i32 %copies, i32 %copy_stride, i32 %first, i32 %stride)
  %figures = call { i32, i32, i32 } @lanecount.sum_most_least(i32 %own)
  %most = extractvalue { i32, i32, i32 } %figures, 1
  %full = extractvalue { i32, i32, i32 } %figures, 2
  %active = call i64 @lanecount.active()
  %is_first = call i1 @lanecount.is_first(i64 %active, i1 true)
  %partial = sub i32 %most, %full
  %waves = select i1 %is_first, i32 %partial, i32 0
  %lanes = sub i32 %own, %full
  %high = shl i32 %waves, 20
  %middle = shl i32 %lanes, 10
  %both = or i32 %high, %middle
  %amount = or i32 %both, %full
  ret i32 %amount
}
