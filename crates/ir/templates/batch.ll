; The n-th active lane adds the n-th slot's sum. With fewer lanes than slots, they go round again,
; all of them, or the wave would split.
define internal void ${name}(ptr addrspace(1) %copy, ${registers}) alwaysinline convergent nounwind {
start:
  %active = call i64 @lanecount.active()
  %slots = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 ${first_slot})
  ${sums}
  %rank = call i32 @lanecount.rank(i64 %active)
  %lanes = call i32 @lanecount.population(i64 %active)
  br label %round
round:
  %first = phi i32 [ 0, %start ], [ %next, %round ]
  %index = add i32 %first, %rank
  ${picks}

  ; A sum holds four counts of flags, two of bytes, or one wide count.
  %is_flag = icmp ult i32 %index, ${flags_end}
  %is_byte = icmp ult i32 %index, ${bytes_end}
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
  %slot = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %slots, i32 %index)
  %amount = zext i32 %count to i64
  call void @lanecount.add_if(i1 %adds, ptr addrspace(1) %slot, i64 %amount)
  %next = add i32 %first, %lanes
  %more = icmp ult i32 %next, ${end}
  br i1 %more, label %round, label %done
done:
  ret void
}
