  %voted.${next} = call i32 @lanecount.voted_flag(i32 %bits, i32 ${index}, i32 %columns, i32 %voted.${index})
