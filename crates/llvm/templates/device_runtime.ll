; What code that clang 23 lowered itself leaves undefined. Clang asks for 1 workgroup in 8 by
; default and records that nowhere, so this counts them all, and has a symbol that says so.

@__lanecount_counts_all = weak protected addrspace(1) constant i64 1, align 8

define weak_odr hidden i32 @__llvm_profile_sampling_gpu(i32 %bits) alwaysinline nounwind {
  ret i32 1
}

define weak_odr hidden void @__llvm_profile_instrument_gpu(ptr %counter, ptr %uniform, i64 %step) alwaysinline convergent nounwind {
  call void @lanecount.instrument_gpu(ptr %counter, ptr %uniform, i64 %step)
  ret void
}
