// What Microsoft's linker libraries add to the C library, which Wine has: the start of a program or
// a DLL, and what the compiler's code expects. Those libraries cannot be installed from a registry.

#pragma comment(lib, "ucrt")
#pragma comment(lib, "ucrtbase")
#pragma comment(lib, "kernel32")
#pragma comment(linker, "/alternatename:main=no_main /alternatename:DllMain=no_dll_main")

typedef void (*Handler)(void);
typedef int (*Initialiser)(void);
typedef struct { Handler *first, *last, *end; } Handlers;

int _initterm_e(const Initialiser *, const Initialiser *);
void _initterm(const Handler *, const Handler *);
int _configure_narrow_argv(int), _initialize_narrow_environment(void), *__p___argc(void);
char ***__p___argv(void);
int _crt_atexit(Handler), _initialize_onexit_table(Handlers *);
int _register_onexit_function(Handlers *, Handler), _execute_onexit_table(Handlers *);
void exit(int);
int main(int, char **), DllMain(void *, unsigned, void *);

#define IN(name) __attribute__((section(name), used)) const
IN(".CRT$XIA") Initialiser first_initialiser = 0;
IN(".CRT$XIZ") Initialiser last_initialiser = 0;
IN(".CRT$XCA") Handler first_constructor = 0;
IN(".CRT$XCZ") Handler last_constructor = 0;
IN(".CRT$XLA") Handler first_callback = 0;
IN(".CRT$XLZ") Handler last_callback = 0;

__attribute__((section(".tls"))) char _tls_start = 0;
__attribute__((section(".tls$ZZZ"))) char _tls_end = 0;
unsigned _tls_index;
const struct { const void *start, *end, *index, *callbacks; unsigned zeros, flags; } _tls_used = {
    &_tls_start, &_tls_end, &_tls_index, &first_callback + 1};

int _fltused;
char __mingw_module_is_dll;
void *type_info_methods[1] __asm__("??_7type_info@@6B@");
static Handlers of_dll;

int no_main(int count, char **arguments) { return 1; }
int no_dll_main(void *module, unsigned reason, void *reserved) { return 1; }

int atexit(Handler handler) {
  return __mingw_module_is_dll ? _register_onexit_function(&of_dll, handler) : _crt_atexit(handler);
}

static void construct(void) {
  _initterm_e(&first_initialiser, &last_initialiser);
  _initterm(&first_constructor, &last_constructor);
}

void mainCRTStartup(void) {
  _configure_narrow_argv(1);
  _initialize_narrow_environment();
  construct();
  exit(main(*__p___argc(), *__p___argv()));
}

int _DllMainCRTStartup(void *module, unsigned reason, void *reserved) {
  enum { DETACH, ATTACH };
  if (reason == ATTACH) {
    __mingw_module_is_dll = 1;
    _initialize_onexit_table(&of_dll);
    construct();
  }
  const int result = DllMain(module, reason, reserved);
  if (reason == DETACH)
    _execute_onexit_table(&of_dll);
  return result;
}
