define internal void ${name}(${registers}) alwaysinline convergent nounwind {
  %copy = call ptr addrspace(1) @lanecount.copy(i32 ${bank}, i32 ${copies}, i32 ${slots})
  ${adds}
  ${clears}
  ret void
}
