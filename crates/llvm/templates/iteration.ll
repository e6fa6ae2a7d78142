%lanecount.first.${number} = call i32 @lanecount.first_lanes(i32 ${iteration})
%lanecount.same.${number} = icmp eq i32 %lanecount.first.${number}, ${iteration}
%lanecount.counts.${number} = select i1 %lanecount.same.${number}, ${type} ${operand}, ${type} 0
${marker}
br i1 %lanecount.same.${number}, label %lanecount.after.${number}, label %lanecount.again.${number}
