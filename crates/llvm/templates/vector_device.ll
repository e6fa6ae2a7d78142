; Sets a vector's flag. The load stays in the nearest cache, and a stale 0 only repeats the store.
define internal void @lanecount.vector(i32 %number) alwaysinline nounwind {
entry:
  %is_known = icmp ult i32 %number, ${vectors}
  %known = select i1 %is_known, i32 %number, i32 0
  %wide = zext i32 %known to i64
  %flag = getelementptr inbounds i8, ptr addrspace(1) ${flags}, i64 %wide
  %seen = load i8, ptr addrspace(1) %flag, align 1
  %is_new = icmp eq i8 %seen, 0
  br i1 %is_new, label %set, label %done
set:
  store i8 1, ptr addrspace(1) %flag, align 1
  br label %done
done:
  ret void
}
