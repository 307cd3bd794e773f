title: Java
endings: [.java]
toolchain:
  programs: [javac, java]
  parts: [lib/modules, bin, lib, conf, release]
  settings: [java-*]
  version: [javac, -version]
  debian: [default-jdk-headless]
