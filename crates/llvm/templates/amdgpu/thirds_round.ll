  %count.${next} = call i32 @lanecount.sum_third(i32 %column, i32 ${index}, i32 %position, i32 %register${index}, i32 %count.${index})
