  %old.${index} = load i32, ${private} %register${index}
  store i32 %old.${next}, ${private} %register${index}
  %left.${index} = or i32 %left.${next}, %old.${next}
