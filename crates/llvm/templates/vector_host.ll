define internal void @lanecount.vector(i32 %number) alwaysinline nounwind {
entry:
  %is_known = icmp ult i32 %number, ${vectors}
  %known = select i1 %is_known, i32 %number, i32 0
  %wide = zext i32 %known to i64
  %word = add i64 %wide, ${first_word}
  call void @lanecount.count(i64 %word, i64 1)
  ret void
}
