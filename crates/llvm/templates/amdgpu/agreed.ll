; Mostly the wavefront is full, was so at each visit, and its lanes agree. Then the n-th lane adds
; what the n-th slot gets, and nothing needs summing.
define internal void @lanecount.flush.${name}(ptr addrspace(1) %bank, i32 %copy, ${registers}) alwaysinline convergent nounwind {
start:
${firsts}
  %differences.0 = add i32 ${out_of_reach}, 0
${comparisons}
  %is_like = icmp eq i32 %differences.${count}, 0
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %is_like)
  %agreed = call i1 @lanecount.is_full(i64 %votes, i1 true)
  br i1 %agreed, label %summed, label %unlike, !prof !{!"branch_weights", i32 8, i32 1}
unlike:
${sums}
  br label %summed
summed:
  %same_votes = call i64 @lanecount.unknown(i64 %votes)
  %still_agreed = call i1 @lanecount.is_full(i64 %same_votes, i1 true)
  br i1 %still_agreed, label %alike, label %done, !prof !{!"branch_weights", i32 8, i32 1}
alike:
  %lane = call i32 @lanecount.lane()
  %own.0 = add i32 0, 0
${picks}
  %has_count = icmp ne i32 %own.${picked}, 0
  br i1 %has_count, label %add, label %done, !prof !{!"branch_weights", i32 1000, i32 1}
add:
  call void @lanecount.add_for_all(ptr addrspace(1) %bank, i32 %first.0, i32 %lane, i32 ${each})
  br label %done
done:
  ret void
}

