  %differences.${next} = call i32 @lanecount.differences(i64 %visits${index}, i32 %differences.${index})
  %low.${index} = trunc i64 %visits${index} to i32
  %own.${next} = call i32 @lanecount.pick(i32 %rank, i32 ${index}, i32 ${next}, i32 %low.${index}, i32 %own.${index})
