/* Follows each decision from condition to condition, and counts the vector that it ends with. A
   condition may call a function with decisions of its own, so each thread has a stack of them. */
struct __lanecount_step { unsigned first_vector, vectors, adds; unsigned char is_first, is_last; };
static const struct __lanecount_step __lanecount_steps[] = {${steps}};

struct __lanecount_path { const void *decision; unsigned depth, number; };
/* The oldest are overwritten, and their depth tells that. */
struct __lanecount_paths { unsigned depth; struct __lanecount_path open[1024]; };
__attribute__((weak, visibility("hidden"))) __thread struct __lanecount_paths __lanecount_stack;

static __attribute__((noinline, nothrow, unused)) void __lanecount_advance(const struct __lanecount_step *step) {
  struct __lanecount_paths *stack = &__lanecount_stack;
  const void *decision = &__lanecount_first.counts[step->first_vector];
  unsigned depth = stack->depth + step->is_first;
  struct __lanecount_path *path = &stack->open[depth % 1024];
  if (step->is_first) path->decision = decision, path->depth = depth, path->number = 0;
  /* An exception leaves decisions unfinished. */
  while (depth && path->depth == depth && path->decision != decision) path = &stack->open[--depth % 1024];
  stack->depth = depth - (depth && step->is_last);
  if (!depth || path->depth != depth) return;
  path->number += step->adds;
  if (step->is_last && path->number < step->vectors)
    ++__lanecount_own_block()->counts[step->first_vector + path->number].value;
}

static __inline__ __attribute__((always_inline, unused)) void __lanecount_follow(int site) {
  if (__lanecount_steps[site].vectors) __lanecount_advance(&__lanecount_steps[site]);
}
