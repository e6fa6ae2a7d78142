; The n-th active lane adds the n-th slot's sum. With fewer lanes than slots, they go round again,
; all of them, or the wave would split.
define internal void ${name}(i64 %active, ptr addrspace(1) %copy, ${registers}) alwaysinline convergent nounwind {
start:
  %slots = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 ${first_slot})
  ${sums}
  %is_whole = call i1 @lanecount.is_full(i64 %active, i1 true)
  br i1 %is_whole, label %whole, label %fewer, !prof !{!"branch_weights", i32 20, i32 1}
whole:
  %lane = call i32 @lanecount.lane()
  call void ${name}.round(ptr addrspace(1) %slots, i32 %lane, ${all_sums})
  ret void
fewer:
  %rank = call i32 @lanecount.rank(i64 %active)
  %lanes = call i32 @lanecount.population(i64 %active)
  br label %again
again:
  %first = phi i32 [ 0, %fewer ], [ %next, %again ]
  %index = add i32 %first, %rank
  call void ${name}.round(ptr addrspace(1) %slots, i32 %index, ${all_sums})
  %next = add i32 %first, %lanes
  %more = icmp ult i32 %next, ${end}
  br i1 %more, label %again, label %done
done:
  ret void
}

define internal void ${name}.round(ptr addrspace(1) %slots, i32 %index, ${all_sums}) alwaysinline nounwind {
  ${picks}

  ; A sum holds four counts of flags, two of bytes or halves, or one wide count.
  %is_flag = icmp ${is_flag}
  %is_byte = icmp ${is_byte}
  %unless_flag = select i1 %is_byte, i32 16, i32 32
  %width = select i1 %is_flag, i32 8, i32 %unless_flag
  %position = mul i32 %index, %width
  %shift = and i32 %position, 31
  %shifted = lshr i32 ${picked}, %shift
  %mask_unless_flag = select i1 %is_byte, i32 65535, i32 -1
  %mask = select i1 %is_flag, i32 255, i32 %mask_unless_flag
  %count = and i32 %shifted, %mask

  %exists = icmp ult i32 %index, ${end}
  %matters = icmp ne i32 %count, 0
  %wanted = and i1 %exists, %matters
  %adds = call i1 @lanecount.if_sampled(i1 %wanted)

  ; A full wave adds 1 to the slot for those. Any other adds its lanes, and 1 to a third slot.
  %is_a_wave = and i1 %is_flag, ${sorts_waves}
  %size = call i32 @lanecount.wave_size()
  %has_all = icmp eq i32 %count, %size
  %is_full = and i1 %is_a_wave, %has_all
  %offset = select i1 %is_full, i32 ${to_full}, i32 0
  %place = add i32 %index, %offset
  %slot = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %slots, i32 %place)
  %narrow = select i1 %is_full, i32 1, i32 %count
  %amount = zext i32 %narrow to i64
  call void @lanecount.add_if(i1 %adds, ptr addrspace(1) %slot, i64 %amount)
  %is_partial = xor i1 %is_a_wave, %is_full
  %adds_partial = and i1 %adds, %is_partial
  %partial = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %slot, i32 ${to_partial})
  call void @lanecount.add_if(i1 %adds_partial, ptr addrspace(1) %partial, i64 1)
  ret void
}
