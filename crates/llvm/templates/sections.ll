; The linker defines the bounds of a section only if it exists.
@lanecount.empty_cnts = private addrspace(1) global [0 x i64] zeroinitializer, section "__llvm_prf_cnts", align 8
@lanecount.empty_data = private addrspace(1) global [0 x i64] zeroinitializer, section "__llvm_prf_data", align 8
@lanecount.empty_ucnts = private addrspace(1) global [0 x i64] zeroinitializer, section "__llvm_prf_ucnts", align 8

@__start___llvm_prf_names = external hidden addrspace(1) global i8
@__stop___llvm_prf_names = external hidden addrspace(1) global i8
@__start___llvm_prf_cnts = external hidden addrspace(1) global i8
@__stop___llvm_prf_cnts = external hidden addrspace(1) global i8
@__start___llvm_prf_data = external hidden addrspace(1) global i8
@__stop___llvm_prf_data = external hidden addrspace(1) global i8
@__start___llvm_prf_ucnts = external hidden addrspace(1) global i8
@__stop___llvm_prf_ucnts = external hidden addrspace(1) global i8
