$__profc_${stem} = comdat any
$__llvm_prf_unifcnt_${stem} = comdat any
@__profc_${stem} = linkonce_odr protected addrspace(1) global [${length} x i64] zeroinitializer, section "__llvm_prf_cnts", comdat, align 8
@__llvm_prf_unifcnt_${stem} = linkonce_odr protected addrspace(1) global [${length} x i64] zeroinitializer, section "__llvm_prf_ucnts", comdat, align 8
; The record of raw version 11: the two hashes, the counters, the uniform counters, the bitmap, the
; function, its values, then the number of counters, the value sites, the wave size, the bitmap's size.
@__profd_${stem} = linkonce_odr protected addrspace(1) global { i64, i64, i64, i64, i64, ptr, ptr, i32, [3 x i16], i16, i32 } { i64 ${name_hash}, i64 ${hash}, i64 ${counters}, i64 ${uniform}, i64 0, ptr null, ptr null, i32 ${length}, [3 x i16] zeroinitializer, i16 0, i32 0 }, section "__llvm_prf_data", comdat($__profc_${stem}), align 8
