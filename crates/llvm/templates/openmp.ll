define internal void @lanecount.opaque() noinline optnone nounwind skipprofile {
  call void asm sideeffect "", "~{memory}"()
  ret void
}
