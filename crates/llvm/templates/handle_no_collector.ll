; Microsoft's linker takes the weak definitions of two units for duplicates. So the calls fall back on this.
$__lanecount_no_collector = comdat any
!llvm.linker.options = !{!2000000000}
!2000000000 = !{${options}}

define linkonce_odr void @__lanecount_no_collector(ptr %handle) noprofile comdat {
  ret void
}
