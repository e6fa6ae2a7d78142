; Operations on a warp. Masks are 64 bits wide on both targets.
; Assembly is declared to leave the program's memory alone, so that loops around it are optimised.

declare i32 @llvm.nvvm.activemask()
declare void @llvm.nvvm.bar.warp.sync(i32)
declare i32 @llvm.nvvm.vote.ballot.sync(i32, i1)
declare i32 @llvm.nvvm.shfl.sync.idx.i32(i32, i32, i32, i32)
declare i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()

define internal i32 @lanecount.wave_size() alwaysinline nounwind {
  ret i32 32
}

define internal i64 @lanecount.active() alwaysinline convergent nounwind {
  %mask = call i32 @llvm.nvvm.activemask()
  %wide = zext i32 %mask to i64
  ret i64 %wide
}

; Waits for all of the warp's lanes that have not exited.
define internal void @lanecount.gather() alwaysinline convergent nounwind {
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  ret void
}

define internal i64 @lanecount.ballot(i64 %active, i1 %vote) alwaysinline convergent nounwind {
  %mask = trunc i64 %active to i32
  %votes = call i32 @llvm.nvvm.vote.ballot.sync(i32 %mask, i1 %vote)
  %wide = zext i32 %votes to i64
  ret i64 %wide
}

define internal i32 @lanecount.read_lane(i64 %active, i32 %value, i32 %lane) alwaysinline convergent nounwind {
  %mask = trunc i64 %active to i32
  %read = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 %mask, i32 %value, i32 %lane, i32 31)
  ret i32 %read
}

; How many of these lanes come before this one.
define internal i32 @lanecount.rank(i64 %lanes) alwaysinline nounwind {
  %earlier = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()
  %wide = zext i32 %earlier to i64
  %before = and i64 %lanes, %wide
  %rank = call i32 @lanecount.population(i64 %before)
  ret i32 %rank
}

define internal i32 @lanecount.workgroup_x() alwaysinline nounwind {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  ret i32 %x
}

; The workgroup's place times irrational fractions, so that neighbours spread evenly over 32 bits.
; As assembly, it is worked out where it is needed, and holds no register until then.
define internal i32 @lanecount.scattered_workgroup() alwaysinline nounwind {
  %scattered = call i32 asm sideeffect "{ .reg .b32 axis; mov.u32 axis, %ctaid.x; mul.lo.u32 $0, axis, 0x9e3779b9; mov.u32 axis, %ctaid.y; mad.lo.u32 $0, axis, 0x6a09e667, $0; mov.u32 axis, %ctaid.z; mad.lo.u32 $0, axis, 0xbb67ae85, $0; }", "=r"() nounwind willreturn inaccessiblememonly
  ret i32 %scattered
}

; LLVM would write `atom`. ptxas takes a loop that holds one for a spin lock, and lets lanes that
; have left it run ahead of the others, which would change the waves that we are counting.
define internal void @lanecount.add_if(i1 %wanted, ptr addrspace(1) %slot, i64 %amount) alwaysinline nounwind {
  call void asm sideeffect "@$0 red.global.add.u64 [$1], $2;", "b,l,l"(i1 %wanted, ptr addrspace(1) %slot, i64 %amount) nounwind willreturn inaccessiblememonly
  ret void
}

define internal void @lanecount.atomic_or(ptr addrspace(1) %slot, i32 %bits) alwaysinline nounwind {
  call void asm sideeffect "red.global.or.b32 [$0], $1;", "l,r"(ptr addrspace(1) %slot, i32 %bits) nounwind willreturn inaccessiblememonly
  ret void
}

; May be stale, and so can come from the nearest cache.
define internal i32 @lanecount.peek(ptr addrspace(1) %slot) alwaysinline nounwind {
  %bits = call i32 asm sideeffect "ld.global.ca.u32 $0, [$1];", "=r,l"(ptr addrspace(1) %slot) nounwind willreturn inaccessiblememonly
  ret i32 %bits
}

; One instruction, where a select would make two.
define internal i32 @lanecount.add_when(i32 %old, i32 %amount, i1 %counts) alwaysinline nounwind {
  %new = call i32 asm "@$3 add.u32 $0, $0, $2;", "=r,0,r,b"(i32 %old, i32 %amount, i1 %counts) nounwind willreturn readnone
  ret i32 %new
}
