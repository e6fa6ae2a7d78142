; Operations on a wavefront of either size. nvptx.ll says what each is for.

declare i32 @llvm.amdgcn.wavefrontsize()
declare i64 @llvm.amdgcn.ballot.i64(i1)
declare i32 @llvm.amdgcn.readlane(i32, i32)
declare i32 @llvm.amdgcn.mbcnt.lo(i32, i32)
declare i32 @llvm.amdgcn.mbcnt.hi(i32, i32)
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workgroup.id.y()

define internal i32 @lanecount.wave_size() alwaysinline nounwind {
  %size = call i32 @llvm.amdgcn.wavefrontsize()
  ret i32 %size
}

define internal i64 @lanecount.active() alwaysinline convergent nounwind {
  %mask = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  ret i64 %mask
}

define internal void @lanecount.gather() alwaysinline nounwind {
  ret void
}

define internal i64 @lanecount.ballot(i64 %active, i1 %vote) alwaysinline convergent nounwind {
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %vote)
  ret i64 %votes
}

define internal i32 @lanecount.read_lane(i64 %active, i32 %value, i32 %lane) alwaysinline convergent nounwind {
  %read = call i32 @llvm.amdgcn.readlane(i32 %value, i32 %lane)
  ret i32 %read
}

define internal i32 @lanecount.rank(i64 %lanes) alwaysinline nounwind {
  %low = trunc i64 %lanes to i32
  %upper = lshr i64 %lanes, 32
  %high = trunc i64 %upper to i32
  %in_low = call i32 @llvm.amdgcn.mbcnt.lo(i32 %low, i32 0)
  %rank = call i32 @llvm.amdgcn.mbcnt.hi(i32 %high, i32 %in_low)
  ret i32 %rank
}

define internal i32 @lanecount.workgroup_x() alwaysinline nounwind {
  %x = call i32 @llvm.amdgcn.workgroup.id.x()
  ret i32 %x
}

define internal i32 @lanecount.scattered_workgroup() alwaysinline nounwind {
  %x = call i32 @llvm.amdgcn.workgroup.id.x()
  %y = call i32 @llvm.amdgcn.workgroup.id.y()
  %by_x = mul i32 %x, u0x9e3779b9
  %by_y = mul i32 %y, u0x6a09e667
  %both = add i32 %by_x, %by_y
  ret i32 %both
}

define internal void @lanecount.add_if(i1 %wanted, ptr addrspace(1) %slot, i64 %amount) alwaysinline nounwind {
  br i1 %wanted, label %add, label %done
add:
  %old = atomicrmw add ptr addrspace(1) %slot, i64 %amount syncscope("agent") monotonic, align 8
  br label %done
done:
  ret void
}

define internal void @lanecount.atomic_or(ptr addrspace(1) %slot, i32 %bits) alwaysinline nounwind {
  %old = atomicrmw or ptr addrspace(1) %slot, i32 %bits syncscope("agent") monotonic, align 4
  ret void
}

define internal i32 @lanecount.peek(ptr addrspace(1) %slot) alwaysinline nounwind {
  %bits = load atomic i32, ptr addrspace(1) %slot syncscope("workgroup") monotonic, align 4
  ret i32 %bits
}

define internal i32 @lanecount.add_when(i32 %old, i32 %amount, i1 %counts) alwaysinline nounwind {
  %step = select i1 %counts, i32 %amount, i32 0
  %new = add i32 %old, %step
  ret i32 %new
}
