define void @halve(ptr %values, i32 %i, i32 %n) !dbg !2 {
entry:
  %lanecount.r0 = alloca i32, addrspace(5)
  store i32 0, ptr addrspace(5) %lanecount.r0
  %lanecount.r1 = alloca i32, addrspace(5)
  store i32 0, ptr addrspace(5) %lanecount.r1
  %lanecount.r2 = alloca i64, addrspace(5)
  store i64 0, ptr addrspace(5) %lanecount.r2
  %lanecount.r3 = alloca i32, addrspace(5)
  store i32 0, ptr addrspace(5) %lanecount.r3
  %lanecount.last_mask = call i64 @lanecount.last_mask()
  %lanecount.zero = add i64 0, 0
  %lanecount.deferred0 = alloca i64, addrspace(5)
  store i64 %lanecount.zero, ptr addrspace(5) %lanecount.deferred0
  %lanecount.v4 = load i32, ptr addrspace(5) %lanecount.r0
  %lanecount.v5 = or i32 %lanecount.v4, 1
  store i32 %lanecount.v5, ptr addrspace(5) %lanecount.r0
  %is_inside = icmp slt i32 %i, %n
  br i1 %is_inside, label %inside, label %done, !dbg !3
inside:
  %lanecount.v6 = load i32, ptr addrspace(5) %lanecount.r0
  %lanecount.v7 = or i32 %lanecount.v6, 2
  store i32 %lanecount.v7, ptr addrspace(5) %lanecount.r0
  %own = getelementptr i32, ptr %values, i32 %i
  %first = load i32, ptr %own, !dbg !4
  br label %test
test:
  %lanecount.last.0 = phi i32 [ 0, %inside ], [ %lanecount.iteration.0, %next ]
  %x = phi i32 [ %first, %inside ], [ %half, %next ]
  %lanecount.v1 = load i32, ptr addrspace(5) %lanecount.r1
  %lanecount.v2 = or i32 0, %lanecount.v1
  %lanecount.v3 = and i32 %lanecount.v2, 537395712
  call void @lanecount.spill.1(i32 %lanecount.v3, i32 0, i32 512, i32 32, i32 2, i32 4, ptr addrspace(5) %lanecount.r1)
  %lanecount.iteration.0 = add i32 %lanecount.last.0, 1
  %lanecount.base.0 = mul i32 %lanecount.iteration.0, 625341585
  %goes_on = icmp sgt i32 %x, 1, !dbg !5
  br i1 %goes_on, label %body, label %done, !dbg !5
body:
  %is_odd = trunc i32 %x to i1, !dbg !6
  %lanecount.ahead1 = select i1 true, i1 %is_odd, i1 false
  %lanecount.ahead2 = or i1 false, %lanecount.ahead1
  %lanecount.v12 = freeze i1 %lanecount.ahead2
  %lanecount.v13 = call i32 @lanecount.weight(i1 %lanecount.v12, i64 %lanecount.last_mask)
  store i32 %lanecount.v13, ptr addrspace(5) %lanecount.r3
  %lanecount.v14 = freeze i1 %lanecount.ahead2
  %lanecount.v15 = load i32, ptr addrspace(5) %lanecount.r3
  %lanecount.v16 = mul i32 %lanecount.v15, 1
  %lanecount.v17 = load i32, ptr addrspace(5) %lanecount.r1
  %lanecount.v18 = add i32 %lanecount.v17, %lanecount.v16
  store i32 %lanecount.v18, ptr addrspace(5) %lanecount.r1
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
  %lanecount.v8 = freeze i64 %lanecount.deferred0.taken
  %lanecount.v9 = mul i64 %lanecount.v8, 1
  %lanecount.v10 = load i64, ptr addrspace(5) %lanecount.r2
  %lanecount.v11 = add i64 %lanecount.v10, %lanecount.v9
  store i64 %lanecount.v11, ptr addrspace(5) %lanecount.r2
  call void @lanecount.gather()
  %lanecount.v19 = call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) @lanecount.counters, i32 0)
  %lanecount.v20 = call i32 @lanecount.within(i32 512, i32 32)
  %lanecount.v21 = load i32, ptr addrspace(5) %lanecount.r0
  %lanecount.v22 = load i32, ptr addrspace(5) %lanecount.r1
  %lanecount.v23 = load i64, ptr addrspace(5) %lanecount.r2
  call void @lanecount.flush.53ef9e8c10283a33(ptr addrspace(1) %lanecount.v19, i32 %lanecount.v20, i32 %lanecount.v21, i32 %lanecount.v22, i64 %lanecount.v23)
  store i32 0, ptr addrspace(5) %lanecount.r0
  store i32 0, ptr addrspace(5) %lanecount.r1
  store i64 0, ptr addrspace(5) %lanecount.r2
  ret void
}
