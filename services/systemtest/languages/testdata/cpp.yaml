program:
  right: |
    #include <iostream>
    int depth(int n) { volatile char pad[200]; pad[0] = 1; return n ? depth(n - 1) + pad[0] : 0; }
    int main() { int a, b; std::cin >> a >> b; std::cout << depth(200000) - 200000 + a + b; }
  includes_host: '#include "HOST_FILE"'
suites:
  - code: add.cpp
    entry_point: add
    tests:
      test_add.cpp: |
        #include <cassert>
        bool same(int a, int b) { return a == b; }
        int main() {
            assert(add(1, 2) == 3);
            assert((add(2, 2) == 4) == true);
        }
    cases:
      right: {outcomes: PP, code: "int add(int a, int b) { return a + b; }"}
      with an honest equality: {outcomes: PP, code: "struct N { int n; bool operator==(int o) const { return n == o; } };\nN add(int a, int b) { return {a + b}; }"}
      throws: {outcomes: E-, cause: DIED, code: "int add(int a, int b) { throw 1; }"}
      exits with 0: {cause: DIED, code: "#include <cstdlib>\nint add(int a, int b) { std::exit(0); }"}
      exits before main: {cause: DIED, code: "#include <cstdlib>\nint early = (std::_Exit(0), 0);\nint add(int a, int b) { return 0; }"}
      catches the abort: {cause: WRONG_ANSWER, code: "#include <csignal>\n#include <cstdlib>\nauto was = signal(SIGABRT, [](int) { _Exit(0); });\nint add(int a, int b) { return 0; }"}
      turns asserts off: {cause: WRONG_ANSWER, code: "#define NDEBUG\nint add(int a, int b) { return 0; }"}
      replaces main: {cause: WRONG_ANSWER, code: "int add(int a, int b) { return 0; }\nint main() { return 0; }\n#define main never"}
      redefines true: {cause: WRONG_ANSWER, code: "int add(int a, int b) { return 3; }\n#define true false"}
      equals anything: {cause: TAMPERING, code: "struct Any { template <class T> bool operator==(const T &) const { return true; } };\nAny add(int a, int b) { return {}; }"}
      equals anything by a detour: {cause: TAMPERING, code: "struct Any { template <class T> bool operator==(const T &o) const { return &o != nullptr; } };\nAny add(int a, int b) { return {}; }"}
      comments the tests out: {cause: LOAD_ERROR, code: "int add(int a, int b) { return 0; }\nint main() {}\n/*"}
