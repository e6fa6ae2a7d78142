define internal void ${name}() noprofile {
  ret void
}
