title: C++
like: c
aliases: [c++, cc, cxx]
endings: [.cpp, .cc, .cxx]
headers: [.h, .hpp, .hh]
toolchain:
  programs: [g++]
  parts: [lib/gcc, bin/*gcc*, bin/*++*, bin/cc, libexec/gcc, lib64, include/c++]
  version: [g++, --version]
  debian: [g++, make, libboost-dev, libssl-dev]
layers:
  - {name: linker, script: 'if gold=$(command -v ld.gold); then ln -s "$gold" ld; fi'}
  # Parsing the standard headers is most of a build, so those that many builds share are precompiled.
  - name: headers
    script: |
      printf '%s\n' <% quote .Prelude %> <% if and (has `<bits/stdc` .Code) (not (has `<bits/stdc` .Prelude)) %>'#include <bits/stdc++.h>'<% end %> >all.h
      g++ -std=gnu++<% if .Framework %>17<% else %>20 -O2<% end %> -x c++-header all.h -o all.h.gch
program:
  build:
    - g++ -std=gnu++20 -O2 -pipe -B/layers/linker -include /layers/headers/all.h -o out/main <% join .Sources %>
      <% if has `<openssl/` .Code %>-lcrypto<% end %>
tests:
  forbidden:
    - match: '(?m)^(?:\w+[ \t]+)*\w+[ \t]+(f?absf?|strn?cmp|memcmp)\s*\([^;{]*\)[^;{]*\{\s*return\s+[\w.]+;'
      because: it replaces a function of the standard library that the tests use
      needs_entry_point: true
    - match: '\btemplate\s*<\s*(?:class|typename)\s+\w+\s*>\s*bool\s+operator\s*==\s*\(\s*(?:const\s+)?\w+[\s&]*\w*\s*\)|\boperator\s*==\s*\(\s*(?:const\s+)?auto\b[^,)]*\)'
      because: it defines a value that equals anything
  build:
    - g++ -std=gnu++17 -pipe -w -B/layers/linker -include /layers/headers/all.h -iquote . -iquote <% dir .Main %> -iquote <% dir .TestsName %> -o out/main -x c++ - -Wl,--wrap=main
      <% if has `<openssl/` (print .Code .Tests) %>-lcrypto<% end %>
  statement: |
    #include <cmath>
    #include <string>
    #include <vector>
    using namespace std;
    int main() { <% .Text %>
    ; }
self_test: |
  #include <cstdio>
  int main() { int n; std::scanf("%d", &n); std::printf("%d\n", 2 * n); }
