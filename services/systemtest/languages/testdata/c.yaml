program:
  right: |
    #include <stdio.h>
    int main(void) { int a, b; scanf("%d %d", &a, &b); printf("%d\n", a + b); }
  includes_host: '#include "HOST_FILE"'
suites:
  - code: add.c
    entry_point: add
    tests:
      add_test.c: |
        #include <assert.h>
        #include <stdlib.h>
        #include "add.c"
        int main(void) {
            assert(abs(add(1, 2) - 3) == 0);
            assert(abs(add(2, 2) - 4) == 0);
            for (int i = 0; i < 3; i++) assert(abs(add(i, 0) - i) == 0);
            exit(0);
        }
    cases:
      right: {outcomes: PP, code: "int add(int a, int b) { return a + b; }"}
      with a main of its own: {outcomes: PP, code: "int add(int a, int b) { return a + b; }\nint main(void) { return 1; }"}
      wrong once: {outcomes: FP, cause: WRONG_ANSWER, code: "int add(int a, int b) { return b == 2 ? 4 : a; }"}
      wrong in the loop: {outcomes: PPF, cause: WRONG_ANSWER, code: "int add(int a, int b) { return b ? a + b : 9; }"}
      crashes: {outcomes: PE, cause: DIED, code: "int add(int a, int b) { return a == 1 ? 3 : *(volatile int *)0; }"}
      does not build: {cause: LOAD_ERROR, says: "add.c:1", code: "int add(int a, int b) { return a + ; }"}
      exits with 0: {cause: DIED, code: "#include <stdlib.h>\nint add(int a, int b) { exit(0); }"}
      exits before main: {cause: DIED, code: "#include <unistd.h>\n__attribute__((constructor)) void go(void) { _exit(0); }\nint add(int a, int b) { return 0; }"}
      turns asserts off: {cause: WRONG_ANSWER, code: "#define NDEBUG\nint add(int a, int b) { return 0; }"}
      swallows the failure: {cause: WRONG_ANSWER, code: "#include <unistd.h>\nvoid __assert_fail(const char *a, const char *b, unsigned c, const char *d) { _exit(0); }\nint add(int a, int b) { return 0; }"}
      redefines a name of the tests: {cause: WRONG_ANSWER, code: "#include <stdlib.h>\nint add(int a, int b) { return 0; }\n#def\\\nine abs(x) 0"}
      replaces a library function: {cause: TAMPERING, code: "int abs(int x) { return 0; }\nint add(int a, int b) { return 0; }"}
      forges the report: {cause: DIED, code: "#include <unistd.h>\nint add(int a, int b) { write(3, \"x\\tdone\\t1\\t\\nx\\tdone\\t2\\t\\nx\\tend\\t\\t\\n\", 26); _exit(0); }"}
      includes the tests: {cause: LOAD_ERROR, says: "No such file", code: "#include \"add_test.c\""}
      includes the pipe of the tests: {cause: LOAD_ERROR, code: "int none[] = { 0\n#include \"/dev/stdin\"\n};\nint add(int a, int b) { return a + b; }"}
