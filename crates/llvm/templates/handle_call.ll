call void @__hipRegisterVar(ptr %0, ptr @${handle}, ptr @${handle}.name, ptr @${handle}.name, i32 0, ${size_type} 8, i32 0, i32 0)
