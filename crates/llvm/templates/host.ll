; As `host_counters.h` of the driver has it: each thread adds to a block of its own.
@lanecount.first = internal global [${words} x i64] zeroinitializer, align 8
@lanecount.own = internal thread_local global ptr null, align 8
@lanecount.manifest = internal constant [${length} x i8] c"${manifest}", align 1
@lanecount.unit = internal global { ptr, ptr, i64, ptr } { ptr @lanecount.manifest, ptr @lanecount.first, i64 ${sites}, ptr @lanecount.keep }, section "lanecount_host_counters", align 8

declare extern_weak hidden ptr @__lanecount_attach(ptr, ptr) nounwind
declare ptr @llvm.threadlocal.address.p0(ptr)
declare void @_Exit(i32)

define internal ptr @lanecount.block() noinline nounwind willreturn speculatable memory(none) {
entry:
  %variable = call ptr @llvm.threadlocal.address.p0(ptr @lanecount.own)
  %own = load ptr, ptr %variable, align 8
  %is_known = icmp ne ptr %own, null
  br i1 %is_known, label %known, label %unknown
known:
  ret ptr %own
unknown:
  %has_runtime = icmp ne ptr @__lanecount_attach, null
  br i1 %has_runtime, label %attach, label %alone
attach:
  %attached = call ptr @__lanecount_attach(ptr @lanecount.unit, ptr %variable)
  ret ptr %attached
alone:
  ret ptr @lanecount.first
}

define internal void @lanecount.count(i64 %word, i64 %step) alwaysinline nounwind {
entry:
  %block = call ptr @lanecount.block()
  %counter = getelementptr inbounds i64, ptr %block, i64 %word
  %count = load i64, ptr %counter, align 8
  %sum = add i64 %count, %step
  store i64 %sum, ptr %counter, align 8
  ret void
}

; Never run. It keeps LLVM's counters in the link, and the linker routes `_Exit` through the runtime.
define internal void @lanecount.keep() noinline optnone nounwind {
entry:
${increments}
  call void @_Exit(i32 0)
  ret void
}
