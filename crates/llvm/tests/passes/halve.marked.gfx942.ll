define void @halve(ptr %values, i32 %i, i32 %n) !dbg !2 {
entry:
  %lanecount.zero = call i64 @lanecount.zero()
  %lanecount.deferred0 = alloca i64, addrspace(5)
  store i64 %lanecount.zero, ptr addrspace(5) %lanecount.deferred0
  call void @lanecount.site.2.waves.i1(i1 true, i32 0) convergent nomerge
  %is_inside = icmp slt i32 %i, %n
  br i1 %is_inside, label %inside, label %done, !dbg !3
inside:
  call void @lanecount.site.3.waves.i1(i1 true, i32 0) convergent nomerge
  %own = getelementptr i32, ptr %values, i32 %i
  %first = load i32, ptr %own, !dbg !4
  call void @lanecount.site.4.waves.i1(i1 true, i32 0) convergent nomerge
  br label %test
test:
  %lanecount.last.0 = phi i32 [ 0, %inside ], [ %lanecount.iteration.0, %next ]
  %x = phi i32 [ %first, %inside ], [ %half, %next ]
  %lanecount.iteration.0 = add i32 %lanecount.last.0, 1
  %lanecount.base.0 = mul i32 %lanecount.iteration.0, 625341585
  %goes_on = icmp sgt i32 %x, 1, !dbg !5
  br i1 %goes_on, label %body, label %done, !dbg !5
body:
  %is_odd = trunc i32 %x to i1, !dbg !6
  %lanecount.ahead1 = select i1 true, i1 %is_odd, i1 false
  %lanecount.ahead2 = or i1 false, %lanecount.ahead1
  call void @lanecount.site.1.waves.i1(i1 %lanecount.ahead2, i32 %lanecount.iteration.0) convergent nomerge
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
  call void @lanecount.site.0.waves.i64(i64 %lanecount.deferred0.taken, i32 0) convergent nomerge
  call void @lanecount.site.4.waves.i64(i64 %lanecount.deferred0.taken, i32 0) convergent nomerge
  call void @lanecount.site.5.waves.i64(i64 %lanecount.deferred0.taken, i32 0) convergent nomerge
  ret void
}
