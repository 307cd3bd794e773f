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
