; Adds the steps of all active lanes to the counter, and in a full wave to the uniform counter too.
define internal void @__llvm_profile_instrument_gpu(ptr %counter, ptr %uniform, i64 %step) alwaysinline convergent nounwind {
  %active = call i64 @lanecount.active()
  %is_large = icmp ugt i64 %step, 1
  %large = call i64 @lanecount.ballot(i64 %active, i1 %is_large)
  %is_stepping = icmp ne i64 %step, 0
  %stepping = call i64 @lanecount.ballot(i64 %active, i1 %is_stepping)

  ; While no step is above 1, the first stepping lane adds for all.
  %each_adds = icmp ne i64 %large, 0
  %leads = call i1 @lanecount.is_first(i64 %stepping, i1 %is_stepping)
  %adds = select i1 %each_adds, i1 %is_stepping, i1 %leads
  %population = call i32 @lanecount.population(i64 %stepping)
  %ones = zext i32 %population to i64
  %amount = select i1 %each_adds, i64 %step, i64 %ones
  %counter.global = addrspacecast ptr %counter to ptr addrspace(1)
  call void @lanecount.add_if(i1 %adds, ptr addrspace(1) %counter.global, i64 %amount)

  %has_uniform = icmp ne ptr %uniform, null
  %adds_if_full = and i1 %adds, %has_uniform
  %adds_uniform = call i1 @lanecount.is_full(i64 %active, i1 %adds_if_full)
  %uniform.global = addrspacecast ptr %uniform to ptr addrspace(1)
  call void @lanecount.add_if(i1 %adds_uniform, ptr addrspace(1) %uniform.global, i64 %amount)
  ret void
}

define internal void @lanecount.note_wave_size(ptr addrspace(1) %record) alwaysinline nounwind {
  %size = call i32 @lanecount.wave_size()
  %short = trunc i32 %size to i16
  %field = getelementptr inbounds i8, ptr addrspace(1) %record, i32 66
  store i16 %short, ptr addrspace(1) %field, align 2
  ret void
}
