; What the steps of a plan share. `%first` and `%stride` are a batch's planes.

declare i64 @llvm.umin.i64(i64, i64)
declare i32 @llvm.amdgcn.writelane(i32, i32, i32)

define internal i32 @lanecount.lane() alwaysinline nounwind {
  %lane = call i32 @lanecount.rank(i64 u0x${all_lanes})
  ret i32 %lane
}

; The largest mask that is not full and has no lane after this one. As assembly, it is not worked
; out again at each vote.
define internal i64 @lanecount.last_mask() alwaysinline nounwind {
  %lane = call i32 @lanecount.lane()
  %wide_lane = zext i32 %lane to i64
  %after_own = shl i64 -2, %wide_lane
  %up_to_own = xor i64 %after_own, -1
  %almost_full = sub i64 u0x${all_lanes}, 1
  %mask = call i64 @llvm.umin.i64(i64 %up_to_own, i64 %almost_full)
  %kept = call i64 asm "", "=v,0"(i64 %mask) nounwind willreturn readnone
  ret i64 %kept
}

; The last lane of a partial wave counts the wave.
define internal i32 @lanecount.weight(i1 %chosen, i64 %last_mask) alwaysinline convergent nounwind {
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 %chosen)
  %ends_partial = icmp ule i64 %lanes, %last_mask
  %is_full = icmp eq i64 %lanes, u0x${all_lanes}
  %position = select i1 %is_full, i32 0, i32 10
  %if_chosen = select i1 %ends_partial, i32 u0x401, i32 1
  %fields = select i1 %chosen, i32 %if_chosen, i32 0
  %weight = shl i32 %fields, %position
  ret i32 %weight
}

define internal void @lanecount.add(ptr addrspace(1) %copy, i32 %index, i32 %count) alwaysinline nounwind {
  %matters = icmp ne i32 %count, 0
  %adds = call i1 @lanecount.if_sampled(i1 %matters)
  br i1 %adds, label %add, label %done, !prof !{!"branch_weights", i32 1000, i32 1}
add:
  %slot = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) %copy, i32 %index)
  %amount = zext i32 %count to i64
  call void @lanecount.add_if(i1 true, ptr addrspace(1) %slot, i64 %amount)
  br label %done
done:
  ret void
}

; Hides that two tests of these votes are alike. Two `if`s take fewer instructions than one with
; an `else`, whose arms the compiler would join by masks.
define internal i64 @lanecount.unknown(i64 %votes) alwaysinline convergent nounwind {
  %same = call i64 asm "", "=s,0"(i64 %votes) convergent nounwind willreturn readnone
  ret i64 %same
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
