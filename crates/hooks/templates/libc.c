// The ways in which a process ends or replaces itself, and those in which it learns of our handlers.

#include <signal.h>
#include <stdarg.h>

OPTIONAL handler __lanecount_dying, __lanecount_replacing;
OPTIONAL void __lanecount_set_action(int number, struct sigaction *old);

#define TELL(handler) if (handler) handler(&(struct call){})

#define ENDS(name)                       \
  _Noreturn void __real_##name(int);     \
  WRAPPER void __wrap_##name(int status) { \
    TELL(__lanecount_dying);             \
    __real_##name(status);               \
  }
ENDS(_exit)
ENDS(quick_exit)

typedef char *const *Words;

#define REPLACES(name, parameters, arguments) \
  int __real_##name parameters;               \
  WRAPPER int __wrap_##name parameters {      \
    TELL(__lanecount_replacing);              \
    return __real_##name arguments;           \
  }
REPLACES(execv, (const char *file, Words words), (file, words))
REPLACES(execvp, (const char *file, Words words), (file, words))
REPLACES(execve, (const char *file, Words words, Words variables), (file, words, variables))
REPLACES(execvpe, (const char *file, Words words, Words variables), (file, words, variables))
REPLACES(fexecve, (int file, Words words, Words variables), (file, words, variables))

#define TAKES_LIST(name, call)                                                          \
  WRAPPER int __wrap_##name(const char *file, char *first, ...) {                       \
    va_list rest;                                                                       \
    size_t count = 1;                                                                   \
    va_start(rest, first);                                                              \
    for (char *word = first; word; word = va_arg(rest, char *)) ++count;                \
    va_end(rest);                                                                       \
    char *words[count];                                                                 \
    va_start(rest, first);                                                              \
    for (size_t at = 0; at < count; ++at) words[at] = at ? va_arg(rest, char *) : first; \
    const int result = call;                                                            \
    va_end(rest);                                                                       \
    return result;                                                                      \
  }
TAKES_LIST(execl, __wrap_execv(file, words))
TAKES_LIST(execlp, __wrap_execvp(file, words))
TAKES_LIST(execle, __wrap_execve(file, words, va_arg(rest, Words)))

int __real_sigaction(int, const struct sigaction *, struct sigaction *);

WRAPPER int __wrap_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  const int result = __real_sigaction(number, action, old);
  if (result == 0 && __lanecount_set_action) __lanecount_set_action(number, old);
  return result;
}

#define SETS_HANDLER(name)                                                        \
  sighandler_t __real_##name(int, sighandler_t);                                  \
  WRAPPER sighandler_t __wrap_##name(int number, sighandler_t function) {         \
    struct sigaction old = {};                                                    \
    __real_sigaction(number, NULL, &old);                                         \
    old.sa_handler = __real_##name(number, function);                             \
    if (old.sa_handler != SIG_ERR && __lanecount_set_action) __lanecount_set_action(number, &old); \
    return old.sa_handler;                                                        \
  }
SETS_HANDLER(signal)
SETS_HANDLER(sysv_signal)
SETS_HANDLER(__sysv_signal)
