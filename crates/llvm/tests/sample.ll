; Syntax that misleads a reader of lines: "quotes", { braces }, and labels with both.
target triple = "amdgcn-amd-amdhsa"

%pair = type { i32, i32 }

@__profn_odd = private constant [10 x i8] c"odd; {name"

declare void @llvm.instrprof.increment(ptr, i64, i32, i32)
declare void @llvm.instrprof.increment.step(ptr, i64, i32, i32, i64)

define i32 @"odd"(i32 %x, i32) {
  call void @llvm.instrprof.increment(ptr @__profn_odd, i64 -7, i32 3, i32 0)
  %small = icmp slt i32 %x, 5
  switch i32 %x, label %join [
    i32 1, label %"then }"
  ]

"then }":
  call void @llvm.instrprof.increment(ptr @__profn_odd, i64 -7, i32 3, i32 1)
  br label %join
join:
  %from = phi i32 [ 1, %"then }" ], [ %0, %1 ]
  %step = zext i1 %small to i64
  call void @llvm.instrprof.increment.step(ptr @__profn_odd, i64 -7, i32 3, i32 2, i64 %step)
  %sum = select i1 %small, i32 %from, i32 0
  ret i32 %sum
}

!named = !{!0}
!0 = !{!"a string with ; and } in it"}
