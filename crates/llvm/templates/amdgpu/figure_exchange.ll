  %their_sum.${distance} = call i32 @lanecount.across.${distance}(i32 %sum.${distance})
  %their_most.${distance} = call i32 @lanecount.across.${distance}(i32 %most.${distance})
  %their_least.${distance} = call i32 @lanecount.across.${distance}(i32 %least.${distance})
  %sum.${next} = add i32 %sum.${distance}, %their_sum.${distance}
  %most.${next} = call i32 @llvm.umax.i32(i32 %most.${distance}, i32 %their_most.${distance})
  %least.${next} = call i32 @llvm.umin.i32(i32 %least.${distance}, i32 %their_least.${distance})
