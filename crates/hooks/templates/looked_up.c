// Stand-ins for the functions that a program finds by their names, where the linker cannot see.
// Their handlers are the runtime's, so a program that looks functions up gets that.

STAND_INS
static const struct {
  const char *name, *base_name;
  void **found, *stand_in;
} rows[] = {
ROWS};

// A sanitizer looks functions up before its own `strcmp` works.
static int equals(const char *one, const char *other) {
  while (*one && *one == *other) ++one, ++other;
  return *one == *other;
}

// A base name may stand for any version, and each version that is found takes a row of that name.
HIDDEN void *__lanecount_stand_in(const char *name, void *function) {
  for (size_t row = 0; function && row < sizeof rows / sizeof *rows; ++row) {
    if (!equals(name, rows[row].name) && !equals(name, rows[row].base_name)) continue;
    void *earlier = __sync_val_compare_and_swap(rows[row].found, NULL, function);
    if (!earlier || earlier == function) return rows[row].stand_in;
  }
  return function;
}

HIDDEN void __lanecount_looked_up(const struct call *call) {
  void **out = (void **)call->out;
  if (call->result == 0) *out = __lanecount_stand_in((const char *)call->name, *out);
}

void *__real_dlsym(void *, const char *);

WRAPPER void *__wrap_dlsym(void *object, const char *name) {
  return __lanecount_stand_in(name, __real_dlsym(object, name));
}
