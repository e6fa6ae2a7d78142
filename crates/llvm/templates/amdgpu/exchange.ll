  ${name}.side = and i32 %lane, ${distance}
  ${name}.is_low = icmp eq i32 ${name}.side, 0
  ${name}.kept = select i1 ${name}.is_low, i32 ${low}, i32 ${high}
  ${name}.given = select i1 ${name}.is_low, i32 ${high}, i32 ${low}
  ${name}.taken = call i32 @lanecount.across.${distance}(i32 ${name}.given)
  ${name} = add i32 ${name}.kept, ${name}.taken
