title: C++
aliases: [c++, cc, cxx]
endings: [.cpp, .cc, .cxx]
toolchain:
  programs: [g++]
  parts: [lib/gcc, bin/*gcc*, bin/*++*, bin/cc, libexec/gcc, lib64, include/c++]
  version: [g++, --version]
  debian: [g++, make, libboost-dev, libssl-dev]
