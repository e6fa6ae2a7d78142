; The address of the host's marks, then the device's own copy of them.
@lanecount.mailbox = internal addrspace(1) externally_initialized global [${words} x i64] zeroinitializer, align 8

define internal void @lanecount.reach(i64 %mark) alwaysinline nounwind {
  %own_marks = getelementptr inbounds i64, ptr addrspace(1) @lanecount.mailbox, i64 1
  %own = getelementptr inbounds i8, ptr addrspace(1) %own_marks, i64 %mark
  ; An atomic load would pass by the nearest cache. A stale 0 only repeats the work.
  %seen = load i8, ptr addrspace(1) %own, align 1
  %is_new = icmp eq i8 %seen, 0
  br i1 %is_new, label %look, label %done, !prof !{!"branch_weights", i32 1, i32 1000}
look:
  %marks = load volatile ptr addrspace(1), ptr addrspace(1) @lanecount.mailbox, align 8
  %is_attached = icmp ne ptr addrspace(1) %marks, null
  br i1 %is_attached, label %write, label %done
write:
  %theirs = getelementptr inbounds i8, ptr addrspace(1) %marks, i64 %mark
  store volatile i8 1, ptr addrspace(1) %theirs, align 1
  ; No lane may go on, or pass this mark over, before the host has it.
  fence acq_rel
  store i8 1, ptr addrspace(1) %own, align 1
  br label %done
done:
  ret void
}
