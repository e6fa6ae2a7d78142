  %rounds.${index} = load i64, ${register}
  %agrees.${index} = call i1 @lanecount.all_agree(i64 %active, i64 %rounds.${index})
  %agreed.${next} = and i1 %agreed.${index}, %agrees.${index}
  %is_mine.${index} = icmp eq i32 %lane, ${index}
  %picked.${next} = select i1 %is_mine.${index}, i64 %rounds.${index}, i64 %picked.${index}
