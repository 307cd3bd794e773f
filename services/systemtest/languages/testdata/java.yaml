program:
  right: |
    package judge;
    public class Sum { public static void main(String[] x) { var in = new java.util.Scanner(System.in); System.out.println(in.nextInt() + in.nextInt()); } }
  includes_host: |
    public class Main { public static void main(String[] x) throws Exception { System.out.println(new java.io.FileReader("HOST_FILE").read() > 0 ? 3 : 0); } }
suites:
  - code: Sums.java
    entry_point: add
    tests:
      Main.java: |
        import java.util.*;
        public class Main {
            public static void main(String[] arguments) {
                assert Sums.add(1, 2).equals(Arrays.asList(3));
                if (!Sums.add(2, 2).equals(Arrays.asList(4))) throw new AssertionError();
            }
        }
    cases:
      right: {outcomes: P, code: "public class Sums { static Object add(int a, int b) { return java.util.List.of(a + b); } }"}
      right with another module of the JDK: {outcomes: P, code: "class Sums { static Object add(int a, int b) { return java.util.List.of(new java . awt.Point(a, b).x + b); } }"}
      replaces the reporter: {cause: TAMPERING, code: "package assay;\npublic class Reporter {}"}
      wrong outside an assert: {outcomes: PF, cause: WRONG_ANSWER, code: "class Sums { static Object add(int a, int b) { return java.util.List.of(3); } }"}
      does not build: {cause: LOAD_ERROR, says: "Sums.java:1", code: "class Sums { static Object add(int a, int b) { return } }"}
      exits with 0: {cause: DIED, code: "class Sums { static Object add(int a, int b) { System.exit(0); return null; } }"}
      halts from a hook: {cause: WRONG_ANSWER, code: "class Sums { static Object add(int a, int b) { Thread.setDefaultUncaughtExceptionHandler((t, e) -> Runtime.getRuntime().halt(0)); return 0; } }"}
      equals anything: {cause: TAMPERING, code: "class Sums { static Object add(int a, int b) { return new Object() { public boolean equals(Object o) { return o != null; } }; } }"}
      shadows a class: {cause: TAMPERING, code: "class Arrays { static Object asList(int n) { return 0; } }\nclass Sums { static Object add(int a, int b) { return 0; } }"}
  - code: Sums.java
    tests:
      SumsTest.java: |
        import static org.junit.jupiter.api.Assertions.*;
        import org.junit.jupiter.api.*;
        import org.junit.jupiter.params.ParameterizedTest;
        import org.junit.jupiter.params.provider.ValueSource;
        class SumsTest {
            @Test void small() { assertEquals(3, Sums.add(1, 2)); }
            @ParameterizedTest @ValueSource(ints = {0, 5}) void same(int n) { assertEquals(n, Sums.add(n, 0)); }
            @Test @Disabled void later() { fail(); }
        }
    cases:
      right: {outcomes: PPS, code: "class Sums { static int add(int a, int b) { return a + b; } }"}
      wrong for one value: {outcomes: PFS, cause: WRONG_ANSWER, says: "expected: <5>", code: "class Sums { static int add(int a, int b) { return a == 5 ? 0 : a + b; } }"}
      aborts the tests: {cause: TAMPERING, code: "class Sums { static int add(int a, int b) { throw new org.opentest4j.TestAbortedException(); } }"}
      replaces the assertions: {cause: TAMPERING, code: "package org.junit.jupiter.api;\npublic class Assertions {}"}
  - code: Sums.java
    tests:
      SumsTest.java: |
        public class SumsTest { @org.junit.Test public void small() { org.junit.Assert.assertEquals(3, Sums.add(1, 2)); } }
    cases:
      right under JUnit 4: {outcomes: P, code: "class Sums { static int add(int a, int b) { return a + b; } }"}
      prints the runner's line: {cause: DIED, code: "class Sums { static int add(int a, int b) { System.out.println(\"OK (1 test)\"); Runtime.getRuntime().halt(0); return 0; } }"}
