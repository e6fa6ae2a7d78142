; Each active lane takes one field. With too few lanes, they go round again.
define internal void @lanecount.thirds_by_values.${count}(ptr addrspace(1) %bank, i32 %first, i32 %stride, ${registers}) alwaysinline convergent nounwind {
start:
  %active = call i64 @lanecount.active()
  %rank = call i32 @lanecount.rank(i64 %active)
  br label %round
round:
  %base = phi i32 [ 0, %start ], [ %next, %round ]
  %index = add i32 %base, %rank
  %column = urem i32 %index, ${width}
  %any_plane = udiv i32 %index, ${width}
  %plane = call i32 @llvm.umin.i32(i32 %any_plane, i32 3)
  %position = mul i32 %plane, 10
  %count.0 = add i32 0, 0
${rounds}
  %row = mul i32 %plane, %stride
  %top = add i32 %first, %column
  %slot = add i32 %top, %row
  call void @lanecount.add(ptr addrspace(1) %bank, i32 %slot, i32 %count.${count})
  %lanes = call i32 @lanecount.population(i64 %active)
  %next = add i32 %base, %lanes
  %more = icmp ult i32 %next, ${fields}
  br i1 %more, label %round, label %done
done:
  ret void
}

; A field's sum takes 16 bits, so the outer two share a word. All words are summed at once, and
; each lane ends with the one that has its field.
define internal void @lanecount.sum_thirds.${count}(ptr addrspace(1) %bank, i32 %first, i32 %stride, ${registers}) alwaysinline convergent nounwind {
start:
  %active = call i64 @lanecount.active()
  %can_exchange = call i1 @lanecount.can_exchange(i64 %active)
  br i1 %can_exchange, label %exchange, label %exchanged, !prof !{!"branch_weights", i32 8, i32 1}
exchange:
  %lane = call i32 @lanecount.lane()
${words}
${exchanges}
  %column = urem i32 %lane, ${width}
  %plane = udiv i32 %lane, ${width}
  %half = and i32 %plane, 2
  %position = shl i32 %half, 3
  %shifted = lshr i32 ${sum}, %position
  %field = and i32 %shifted, u0xffff
  %has_field = icmp ult i32 %lane, ${fields}
  %count = select i1 %has_field, i32 %field, i32 0
  %row = mul i32 %plane, %stride
  %top = add i32 %first, %column
  %slot = add i32 %top, %row
  call void @lanecount.add(ptr addrspace(1) %bank, i32 %slot, i32 %count)
  br label %exchanged
exchanged:
  %same_active = call i64 @lanecount.unknown(i64 %active)
  %has_exchanged = call i1 @lanecount.can_exchange(i64 %same_active)
  br i1 %has_exchanged, label %done, label %by_values, !prof !{!"branch_weights", i32 8, i32 1}
by_values:
  call void @lanecount.thirds_by_values.${count}(ptr addrspace(1) %bank, i32 %first, i32 %stride, ${registers})
  br label %done
done:
  ret void
}

