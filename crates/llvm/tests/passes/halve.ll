; An early return, a loop that loses lanes and a branch in it, with profile mode's counters.

@__llvm_profile_raw_version = protected addrspace(1) constant i64 72057594037927946
@__profn_halve = protected constant [5 x i8] c"halve"

define void @halve(ptr %values, i32 %i, i32 %n) !dbg !2 {
entry:
  call void @llvm.instrprof.increment(ptr @__profn_halve, i64 7, i32 4, i32 2)
  %is_inside = icmp slt i32 %i, %n
  br i1 %is_inside, label %inside, label %done, !dbg !3
inside:
  call void @llvm.instrprof.increment(ptr @__profn_halve, i64 7, i32 4, i32 3)
  %own = getelementptr i32, ptr %values, i32 %i
  %first = load i32, ptr %own, !dbg !4
  br label %test
test:
  %x = phi i32 [ %first, %inside ], [ %half, %next ]
  %goes_on = icmp sgt i32 %x, 1, !dbg !5
  br i1 %goes_on, label %body, label %done, !dbg !5
body:
  %is_odd = trunc i32 %x to i1, !dbg !6
  br i1 %is_odd, label %odd, label %next, !dbg !6
odd:
  call void @llvm.instrprof.increment(ptr @__profn_halve, i64 7, i32 4, i32 1)
  store i32 %x, ptr %own, !dbg !7
  br label %next
next:
  call void @llvm.instrprof.increment(ptr @__profn_halve, i64 7, i32 4, i32 0)
  %half = lshr i32 %x, 1, !dbg !8
  br label %test
done:
  ret void
}

declare void @llvm.instrprof.increment(ptr, i64, i32, i32)

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "halve.cu", directory: "/project")
!2 = distinct !DISubprogram(name: "halve", scope: !1, file: !1, line: 1, spFlags: DISPFlagDefinition, unit: !0)
!3 = !DILocation(line: 2, column: 3, scope: !2)
!4 = !DILocation(line: 3, column: 3, scope: !2)
!5 = !DILocation(line: 4, column: 3, scope: !2)
!6 = !DILocation(line: 5, column: 5, scope: !2)
!7 = !DILocation(line: 6, column: 7, scope: !2)
!8 = !DILocation(line: 7, column: 5, scope: !2)
