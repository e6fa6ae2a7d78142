define void @halve(ptr %values, i32 %i, i32 %n) !dbg !2 {
entry:
  %lanecount.r0 = alloca i32, addrspace(5)
  store i32 0, ptr addrspace(5) %lanecount.r0
  %lanecount.r1 = alloca i64, addrspace(5)
  store i64 0, ptr addrspace(5) %lanecount.r1
  %lanecount.r2 = alloca i64, addrspace(5)
  store i64 0, ptr addrspace(5) %lanecount.r2
  %lanecount.zero = add i64 0, 0
  %lanecount.deferred0 = alloca i64, addrspace(5)
  store i64 %lanecount.zero, ptr addrspace(5) %lanecount.deferred0
  %lanecount.v1 = load i32, ptr addrspace(5) %lanecount.r0
  %lanecount.v2 = or i32 %lanecount.v1, 1
  store i32 %lanecount.v2, ptr addrspace(5) %lanecount.r0
  %is_inside = icmp slt i32 %i, %n
  br i1 %is_inside, label %inside, label %done, !dbg !3
inside:
  %lanecount.v3 = load i32, ptr addrspace(5) %lanecount.r0
  %lanecount.v4 = or i32 %lanecount.v3, 2
  store i32 %lanecount.v4, ptr addrspace(5) %lanecount.r0
  %own = getelementptr i32, ptr %values, i32 %i
  %first = load i32, ptr %own, !dbg !4
  br label %test
test:
  %x = phi i32 [ %first, %inside ], [ %half, %next ]
  %goes_on = icmp sgt i32 %x, 1, !dbg !5
  br i1 %goes_on, label %body, label %done, !dbg !5
body:
  %is_odd = trunc i32 %x to i1, !dbg !6
  %lanecount.ahead1 = select i1 true, i1 %is_odd, i1 false
  %lanecount.ahead2 = or i1 false, %lanecount.ahead1
  %lanecount.v9 = freeze i1 %lanecount.ahead2
  %lanecount.v10 = load i64, ptr addrspace(5) %lanecount.r2
  %lanecount.v11 = select i1 %lanecount.v9, i64 1, i64 0
  %lanecount.v12 = add i64 %lanecount.v10, %lanecount.v11
  store i64 %lanecount.v12, ptr addrspace(5) %lanecount.r2
  br i1 %is_odd, label %odd, label %next, !dbg !6
odd:
  store i32 %x, ptr %own, !dbg !7
  br label %next
next:
  %lanecount.deferred0.old = load i64, ptr addrspace(5) %lanecount.deferred0
  %lanecount.deferred0.new = add i64 %lanecount.deferred0.old, 1
  store i64 %lanecount.deferred0.new, ptr addrspace(5) %lanecount.deferred0
  %half = lshr i32 %x, 1, !dbg !8
  br label %test
done:
  %lanecount.deferred0.last = load i64, ptr addrspace(5) %lanecount.deferred0
  %lanecount.deferred0.taken = sub i64 %lanecount.deferred0.last, %lanecount.zero
  store i64 %lanecount.zero, ptr addrspace(5) %lanecount.deferred0
  %lanecount.v5 = freeze i64 %lanecount.deferred0.taken
  %lanecount.v6 = mul i64 %lanecount.v5, 1
  %lanecount.v7 = load i64, ptr addrspace(5) %lanecount.r1
  %lanecount.v8 = add i64 %lanecount.v7, %lanecount.v6
  store i64 %lanecount.v8, ptr addrspace(5) %lanecount.r1
  %lanecount.v13 = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) @lanecount.counters, i32 0)
  %lanecount.v14 = call i32 @lanecount.within(i32 512, i32 32)
  %lanecount.v15 = load i32, ptr addrspace(5) %lanecount.r0
  %lanecount.v16 = load i64, ptr addrspace(5) %lanecount.r1
  %lanecount.v17 = load i64, ptr addrspace(5) %lanecount.r2
  call void @lanecount.flush.a7ebb6f1b9df3f24(ptr addrspace(1) %lanecount.v13, i32 %lanecount.v14, i32 %lanecount.v15, i64 %lanecount.v16, i64 %lanecount.v17)
  store i32 0, ptr addrspace(5) %lanecount.r0
  store i64 0, ptr addrspace(5) %lanecount.r1
  store i64 0, ptr addrspace(5) %lanecount.r2
  ret void
}
