  %visits.${index} = call i64 @lanecount.widen.${kind}(${kind} %register${index})
  %low.${index} = trunc i64 %visits.${index} to i32
  %theirs.${index} = call i32 @llvm.amdgcn.readlane(i32 %low.${index}, i32 0)
  %differences.${next} = call i32 @lanecount.differences(i64 %visits.${index}, i32 %theirs.${index}, i32 ${allowed}, i32 %differences.${index})
