title: Rust
aliases: [rs]
endings: [.rs]
toolchain:
  programs: [rustc, cargo, cc]
  parts: [lib/rustlib, bin/rustc, bin/rustdoc, bin/cargo, lib/librustc_driver*, lib/libLLVM*, lib/libstd*]
  home: [rustc, --print, sysroot]
  version: [rustc, --version]
  variables: [CARGO_NET_OFFLINE=true]
  debian: [rustc, cargo, gcc, libc6-dev]
fetch:
  # The layer holds the manifests, a Cargo.lock, and the crates in `vendor`.
  manifests: [Cargo.toml, Cargo.lock]
  placeholders: ["*.rs"]
  refused: '\bgit["'']?\s*=|"git\+|\bpath["'']?\s*=\s*["'']/|registry-index'
  in_place: true
  commands: [[cargo, vendor, --quiet, --respect-source-config, vendor]]
syntax:
  literals: '\bb?r#+"(?s:.*?)"#+|\bb?r"[^"]*"|"(?:(?s:\\.)|[^"\\])*"|''(?:\\.[^''\n]*|[^''\\\n])'''
  definition: '^(?:#\[[^\]]*\]\s*)*(?:pub(?:\([^)]*\))?\s+)?(?:(?:const|async|unsafe)\s+)*(?:fn|struct|enum|trait|type|const|static|mod)\s+(\w+)'
  import: '^(?:use|extern\s+crate)\b'
  demonstration: '^(?:pub\s+)?fn\s+main\s*\(|^#\[(?:cfg\(test\)|test)\]'
  equality: '\bfn\s+eq\s*\(([^()]*)\)[^;{]*\{'
manifests:
  src/lib.rs: ""
  Cargo.toml: |
    [package]
    name = "tests"
    version = "0.0.0"
    edition = "2021"
    [workspace]
    [dependencies]
    <% range .Packages %><% .Name %> = "<% .Version %>"
    <% end %>
layers:
  - name: harness
    script: |
      rustc --edition 2021 --crate-type rlib --crate-name assay -O - <<'END'
      <% harness "report.rs" %>
      END
  - name: crates
    uses_packages: true
    script: |
      <% if .Packages %>cp /layers/packages/Cargo.lock /work
      RUSTFLAGS='-C debuginfo=0' cargo build --manifest-path /work/Cargo.toml --target-dir /tmp/target \
        --config 'source.crates-io.replace-with="vendor"' --config 'source.vendor.directory="/layers/packages/vendor"'
      mv /tmp/target/debug/deps .
      <% range .Packages %>for file in deps/lib<% identifier .Name %>-*.rlib; do ln -sf "$file" lib<% identifier .Name %>.rlib; done
      <% end %><% end %>
program:
  build:
    - &rustc rustc --edition 2021 --crate-name main -o out/main -C prefer-dynamic -C rpath -C strip=debuginfo -C embed-bitcode=no -A warnings
      <% range .Packages %>-L /layers/crates/deps --extern <% identifier .Name %>=/layers/crates/lib<% identifier .Name %>.rlib <% end %>
      <% if .Framework %>--extern assay_TOKEN_harness=/layers/harness/libassay.rlib --test -C codegen-units=1 -<% else %>-O <% .Main %><% end %>
  run: out/main
tests:
  frameworks:
    - name: "#[test]"
      detect: '#\[test\]'
      named: '(?:#\[[^\]]*\]\s*)*#\[test\]\s*(?:#\[[^\]]*\]\s*)*(?:pub\s+)?fn\s+(\w+)\s*\(\s*\)[^{]*\{'
      rename: assay_TOKEN_<% .ID %>_
      body: &body >-
        ::assay_TOKEN_harness::test("SECRET", "<% .ID %>", <% has `#\[ignore\b` .Head %>, <% if has `#\[should_panic` .Head %>Some(<% or (find `should_panic[^"\]]*("(?:\\.|[^"\\])*")` .Head) `""` %>)<% else %>None<% end %>,
        || <% find `\)\s*(->[^{]*)\{$` .Head %> {<% .Text %>})
      apart: true
    - name: a main with asserts
      detect: '\bfn\s+main\s*\('
      named: '\bfn\s+(main)\s*\(\s*\)[^{]*\{'
      rename: assay_TOKEN_main
      body: *body
      assertion: '^assert(?:_eq|_ne)?!\s*\([^?]*$'
      check: ::assay_TOKEN_harness::check("SECRET", "<% .ID %>", || { <% .Text %> });
  rewrites:
    - {match: '(^|[^\w:])(assert(?:_eq|_ne)?|panic|matches)!', with: '${1}::std::${2}!'}
    - {match: '\b(?:pub\s+)?fn\s+assay_TOKEN_main\b', with: '#[test] fn assay_TOKEN_main'}
  forbidden:
    - {match: '\bmacro_rules!\s*(vec|format|matches)\b', because: it replaces a macro of the standard library}
    - {match: '#!\[\s*(?:no_std|no_main|cfg)\b|\bas\s+std\s*;', because: it changes how the tests are built}
    - {match: '\bimpl\s*<\s*\w+\s*(?::\s*\?Sized\s*)?>\s*PartialEq\s*<\s*\w+\s*>\s*for\s+\w+\s*\{', because: it defines a value that equals anything}
  # The tests are piped in, so that there is no file of them to include. A glob lets the code's own names win over the prelude's.
  input: |
    <% .MainCode %>
    mod assay_TOKEN_prelude { <% replace .Prelude `(?m)^use\b` "pub use" %> }
    use assay_TOKEN_prelude::*;
    <% if has (print `\buse\s+` (identifier (stem .Main)) `::`) .Tests %>extern crate self as <% identifier (stem .Main) %>;<% end %>
    mod assay_TOKEN_tests { use super::*; <% .Tests %>
    }
  build: [*rustc]
  run: out/main --test-threads 1 --include-ignored --nocapture --quiet assay_TOKEN_<% if .Test.ID %><% .Test.ID %>_<% else %>main<% end %>
  variables: [RUST_MIN_STACK=67108864]
  example: assert_eq!(NAME(...), ...);
  statement: |
    fn main() { <% .Text %>
    ; }
self_test: |
  fn main() { let line = std::io::stdin().lines().next().unwrap().unwrap(); println!("{}", 2 * line.parse::<i32>().unwrap()); }
