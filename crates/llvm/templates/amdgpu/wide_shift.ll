  %left.${index} = phi i64 [ %register${index}, %start ], [ %left.${next}, %register ]
