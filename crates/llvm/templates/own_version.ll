$__llvm_profile_raw_version = comdat any
@__llvm_profile_raw_version = protected addrspace(1) constant i64 ${word}, comdat, align 8
