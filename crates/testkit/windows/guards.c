// What code from Microsoft's compiler calls to guard its stack. LLVM's profile library is such code.

unsigned long long __security_cookie = 1;
__attribute__((naked)) void __security_check_cookie(void) { __asm__("ret"); }

// Touches each page of a frame of %rax bytes, and changes no register.
__attribute__((naked)) void __chkstk(void) {
  __asm__("push %rcx\n push %rax\n lea 24(%rsp), %rcx\n"
          "1: cmp $4096, %rax\n jb 2f\n sub $4096, %rcx\n sub $4096, %rax\n test %rcx, (%rcx)\n jmp 1b\n"
          "2: sub %rax, %rcx\n test %rcx, (%rcx)\n pop %rax\n pop %rcx\n ret");
}
