handler __lanecount_dying;
_Noreturn void __real__Exit(int);

WRAPPER void __wrap__Exit(int status) {
  __lanecount_dying(&(struct call){});
  __real__Exit(status);
}
