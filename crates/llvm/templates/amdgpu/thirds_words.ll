  %outer.${index} = call i32 @lanecount.outer_thirds(i32 %register${index})
  %middle.${index} = call i32 @lanecount.third(i32 %register${index}, i32 10)
