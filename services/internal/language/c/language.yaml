title: C
endings: [.c]
headers: [.h]
toolchain:
  programs: [gcc]
  parts: [lib/gcc, bin/*gcc*, bin/cc, libexec/gcc, lib64]
  version: [gcc, --version]
  debian: [gcc, libc6-dev, make]
syntax:
  literals: '\bR"\w*\((?s:.*?)\)\w*"|"(?:\\.|[^"\\\n])*"|''(?:\\.[^''\n]*|[^''\\\n])'''
  definition: '^(?:template\s*<[^{(]*?>\s*)?(?:struct|class|enum|union)\s+(\w+)\s*[:{]|^typedef\b[\s\S]*\b(\w+)\s*;$|^[^(){}=#]*[\s*&>](\w+)\s*\([^;{]*\)[^;{]*\{'
  import: '^#\s*include\b'
  imports_may_repeat: true
  demonstration: '^(?:int|signed|void)\s+main\s*\('
  equality: '\boperator\s*==\s*\(([^()]*)\)[^;{]*\{'
layers:
  # gold links in a third of the time.
  - {name: linker, script: 'if gold=$(command -v ld.gold); then ln -s "$gold" ld; fi'}
program:
  build: ['gcc -O2 -pipe -B/layers/linker -o out/main <% join .Sources %> -lm -pthread']
  run: out/main
tests:
  frameworks:
    - name: a main with asserts
      detect: '\bmain\s*\('
      named: '\b(main)\s*\([^()]*\)\s*\{'
      assertion: '^assert\s*\('
      check: '{ assay_TOKEN_begin("<% .ID %>"); <% .Text %> assay_TOKEN_done(); }'
  rewrites:
    - {match: '\bassert\s*\(', with: 'assay_TOKEN_assert('}
    - {match: '\b(?:std::)?exit\s*\(', with: 'assay_TOKEN_exit('}
  forbidden:
    - match: '(?m)^(?:extern\s*"\s*"\s*)?\w[\w \t*]*[\s*](strn?cmp|memcmp|strlen|f?absf?)\s*\([^;{]*\)[^;{]*\{'
      because: it replaces a function of the standard library that the tests use
      needs_entry_point: true
  # The tests are piped in, so that there is no file of them to include.
  input: |
    <% harness "report.h" %>
    <% range macros .Code .Tests .EntryPoint %>#pragma push_macro("<% . %>")
    <% end %>#define main assay_TOKEN_unused
    <% range .Sources %>#include "<% . %>"
    <% end %>#undef main
    <% range macros .Code .Tests .EntryPoint %>#undef <% . %>
    #pragma pop_macro("<% . %>")
    <% end %><% range .Support %>#include "<% . %>"
    <% end %>#line 1 "<% .TestsName %>"
    <% withoutIncludes .Tests .Sources %>
  build: ['gcc -pipe -w -B/layers/linker -iquote . -iquote <% dir .Main %> -iquote <% dir .TestsName %> -o out/main -x c - -Wl,--wrap=main -lm -pthread']
  run: out/main
  example: assert(NAME(...) == ...);
  statement: |
    #include <math.h>
    #include <stdbool.h>
    #include <stdlib.h>
    #include <string.h>
    int main(void) { <% .Text %>
    ; return 0; }
self_test: |
  #include <stdio.h>
  int main(void) { int n; scanf("%d", &n); printf("%d\n", 2 * n); }
