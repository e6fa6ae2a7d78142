  %shifted.${index} = lshr i32 %theirs.${register}, ${position}
  %field.${index} = and i32 %shifted.${index}, ${mask}
  %own.${next} = call i32 @llvm.amdgcn.writelane(i32 %field.${index}, i32 ${lane}, i32 %own.${index})
