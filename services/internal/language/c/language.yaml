title: C
endings: [.c]
toolchain:
  programs: [gcc]
  parts: [lib/gcc, bin/*gcc*, bin/cc, libexec/gcc, lib64]
  version: [gcc, --version]
  debian: [gcc, libc6-dev, make]
