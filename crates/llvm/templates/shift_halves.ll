  %old.${next} = load i32, ${register}
  %new.${next} = call i32 @llvm.fshr.i32(i32 %old.${index}, i32 %old.${next}, i32 16)
  store i32 %new.${next}, ${register}
  %left.${next} = or i32 %left.${index}, %new.${next}
