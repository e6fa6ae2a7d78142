define void @halve(ptr %values, i32 %i, i32 %n) !dbg !2 {
entry:
  call void @lanecount.note_wave_size(ptr addrspace(1) @__profd_halve_1)
  call void @__llvm_profile_instrument_gpu(ptr addrspacecast (ptr addrspace(1) getelementptr inbounds ([4 x i64], ptr addrspace(1) @__profc_halve_1, i32 0, i32 2) to ptr), ptr addrspacecast (ptr addrspace(1) getelementptr inbounds ([4 x i64], ptr addrspace(1) @__llvm_prf_unifcnt_halve_1, i32 0, i32 2) to ptr), i64 1)
  %is_inside = icmp slt i32 %i, %n
  br i1 %is_inside, label %inside, label %done, !dbg !3
inside:
  call void @__llvm_profile_instrument_gpu(ptr addrspacecast (ptr addrspace(1) getelementptr inbounds ([4 x i64], ptr addrspace(1) @__profc_halve_1, i32 0, i32 3) to ptr), ptr addrspacecast (ptr addrspace(1) getelementptr inbounds ([4 x i64], ptr addrspace(1) @__llvm_prf_unifcnt_halve_1, i32 0, i32 3) to ptr), i64 1)
  %own = getelementptr i32, ptr %values, i32 %i
  %first = load i32, ptr %own, !dbg !4
  br label %test
test:
  %x = phi i32 [ %first, %inside ], [ %half, %next ]
  %goes_on = icmp sgt i32 %x, 1, !dbg !5
  br i1 %goes_on, label %body, label %done, !dbg !5
body:
  %is_odd = trunc i32 %x to i1, !dbg !6
  br i1 %is_odd, label %odd, label %next, !dbg !6
odd:
  call void @__llvm_profile_instrument_gpu(ptr addrspacecast (ptr addrspace(1) getelementptr inbounds ([4 x i64], ptr addrspace(1) @__profc_halve_1, i32 0, i32 1) to ptr), ptr addrspacecast (ptr addrspace(1) getelementptr inbounds ([4 x i64], ptr addrspace(1) @__llvm_prf_unifcnt_halve_1, i32 0, i32 1) to ptr), i64 1)
  store i32 %x, ptr %own, !dbg !7
  br label %next
next:
  call void @__llvm_profile_instrument_gpu(ptr addrspacecast (ptr addrspace(1) @__profc_halve_1 to ptr), ptr addrspacecast (ptr addrspace(1) @__llvm_prf_unifcnt_halve_1 to ptr), i64 1)
  %half = lshr i32 %x, 1, !dbg !8
  br label %test
done:
  ret void
}
