  %own.${next} = call i32 @lanecount.pick_flag(i32 %theirs.${register}, i32 ${lane}, i32 %own.${index})
