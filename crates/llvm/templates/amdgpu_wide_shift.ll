  %left.${index} = phi i64 [ %visits${index}, %start ], [ %left.${next}, %register ]
