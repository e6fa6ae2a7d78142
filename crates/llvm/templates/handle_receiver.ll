; Gives way to a collector's, and lets the program link without one.
define weak void ${name}(ptr %handle) noprofile {
  ret void
}
