%lanecount.first.${number} = call i32 @lanecount.first_lanes(i32 ${iteration})
%lanecount.same.${number} = icmp eq i32 %lanecount.first.${number}, ${iteration}
%lanecount.counts.${number} = and i1 %lanecount.same.${number}, ${condition}
call void ${marker}(i1 %lanecount.counts.${number}, i32 0) convergent nomerge
br i1 %lanecount.same.${number}, label %lanecount.after.${number}, label %lanecount.again.${number}
