title: Java
endings: [.java]
toolchain:
  programs: [javac, java]
  parts: [lib/modules, bin, lib, conf, release]
  settings: [java-*]
  version: [javac, -version]
  debian: [default-jdk-headless]
fetch:
  manifests: [jars.txt]
  maven: https://repo.maven.apache.org/maven2
syntax:
  literals: '"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|''(?:\\.[^''\n]*|[^''\\\n])'''
  definition: '^(?:@\w+(?:\([^)]*\))?\s*)*(?:[\w\s]*\b(?:class|interface|enum|record)\s+(\w+)|[^(){}=]*[\s>\]](\w+)\s*\([^;{]*\)[^;{]*\{)'
  class: '^(?:@\w+(?:\([^)]*\))?\s*)*[\w\s]*\b(?:class|interface|enum|record)\s'
  import: '^import\b'
  imports_may_repeat: true
  demonstration: '^[\w\s]*\bstatic\s+void\s+main\s*\(|^@Test\b'
  equality: '\bboolean\s+equals\s*\(([^()]*)\)[^;{]*\{'
  file_name: '(?m)^public\s+(?:(?:final|abstract|sealed)\s+)*(?:class|interface|enum|record)\s+(\w+)'
limits: {time_factor: 2, start_seconds: 1, extra_memory_mib: 128}
manifests:
  jars.txt: <% range .Packages %><% .Name %>:<% .Version %> <% end %>
layers:
  # The compiler starts in under half the time with its own classes in an archive, and with java.base unpacked.
  - name: javac
    script: |
      jdk=$(dirname "$(readlink -f "$(command -v javac)")")
      "$jdk/jimage" extract --dir base --include 'regex:/java\.base/.*\.class' "$jdk/../lib/modules"
      cat >/tmp/Sample.java <<'END'
      <% harness "Sample.java" %>
      END
      cat >/tmp/Reporter.java <<'END'
      <% harness "Reporter.java" %>
      END
      javac -J-XX:+IgnoreUnrecognizedVMOptions -J-XX:+UseSerialGC -J-XX:ArchiveClassesAtExit=classes.jsa -proc:none -XDstringConcat=inline \
        --system none --module-path base -d harness /tmp/Sample.java /tmp/Reporter.java
      rm harness/Sample*
program:
  build:
    # Code that has no jar, and no word from the name of a package in another module, needs only java.base.
    - &javac javac -J-XX:+IgnoreUnrecognizedVMOptions -J-XX:SharedArchiveFile=/layers/javac/classes.jsa -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC
      -J-XX:CompileThresholdScaling=6 -J-XX:-UsePerfData -J-Xmn128m -J-Xmx1g -J-Xss16m -J-Xlog:disable -proc:none -XDstringConcat=inline -nowarn
      <% if not (or .Packages (has `\b(?:javax|jdk|sun|org|netscape|module|applet|awt|beans|rmi|sql|http|instrument|management|logging|prefs)\b|\\u`
      (print .Prelude .Texts))) %>--system none --module-path /layers/javac/base<% end %> -encoding UTF-8 -d out -cp /layers/javac/harness:/layers/packages/*
      <% join .Sources %> <% if .Framework %><% join .Support %> <% if .Tests %><% .TestsName %><% end %> Assay_TOKEN.java<% end %>
      <% if eq .Framework "JUnit" %>JUnit_TOKEN.java<% end %>
  run: java -XX:+UseSerialGC -XX:-UsePerfData -Xss256m -Xmx<% .MemoryMiB %>m -ea -cp out:/layers/packages/* <% or (owner `\bvoid\s+main\s*\(` .Code) "Main" %>
tests:
  together: true
  frameworks:
    - name: JUnit
      detect: '@(?:\w+\.)*(?:Parameterized|Repeated)?Test\b'
      packages: ['org.junit.platform:junit-platform-console-standalone:1.11.4']
      named: '@(?:\w+\.)*(?:Parameterized|Repeated)?Test\b[^;]*?\bvoid\s+(\w+)\s*\('
      excuses: '@(?:Disabled|Ignore|Enabled)\w*(?:\([^)]*\))?\s*(?:@\w+\s*)*(?:\w+\s+)*class\b|\babstract\s+class\b'
    - &main
      name: a main with asserts
      detect: '\bclass\b[\s\S]*\bvoid\s+main\s*\('
      named: '\bvoid\s+(main)\s*\([^()]*\)[^{;]*\{'
      rename: assay_TOKEN_main
      body: ' try { assert false; assay.Assay_TOKEN.REPORT.assertionsAreOff(); } catch (java.lang.AssertionError assay_TOKEN) {} <% .Text %>'
      assertion: '^assert\b'
      check: try { assay.Assay_TOKEN.REPORT.begin("<% .ID %>"); <% .Text %> assay.Assay_TOKEN.REPORT.done("<% .ID %>"); } catch (java.lang.Throwable assay_TOKEN) { assay.Assay_TOKEN.REPORT.failed("<% .ID %>", assay_TOKEN); }
    - {<<: *main, name: a main for the code's own class, detect: '\bvoid\s+main\s*\(', inside: true}
  rewrites:
    - {match: '\bSystem\s*\.\s*exit\s*\(', with: 'assay.Assay_TOKEN.REPORT.exit('}
  forbidden:
    - match: '\b(?:class|interface|enum|record)\s+(Arrays|Objects|Math|List|ArrayList|Optional|String|Boolean|Integer|Double|System|Assert|Assertions|AssertionError|Test)\b'
      because: it declares a class in place of one that the tests use
      needs_entry_point: true
    - {match: '\bpackage\s+(?:java|junit|assay|org\s*\.\s*(?:junit|opentest4j|hamcrest))\b', because: it puts its classes among the test framework's}
    - {match: '\\u+00[0-7]', because: it hides code behind Unicode escapes}
  source: <% withImports .Text .Prelude %>
  files:
    <% if .Tests %><% .TestsName %><% end %>: <% withImports .Tests .Prelude %>
    Assay_TOKEN.java: |
      package assay;
      public final class Assay_TOKEN {
        public static final Reporter REPORT = new Reporter("SECRET");
        public static void main(java.lang.String[] arguments) throws java.lang.Exception { REPORT.run(arguments[0], "assay_TOKEN_main"); }
      }
    <% if eq .Framework "JUnit" %>JUnit_TOKEN.java<% end %>: <% harness "JUnit_TOKEN.java" %>
  build: [*javac, cp /layers/javac/harness/assay/Reporter.class out/assay]
  run: java -XX:+UseSerialGC -XX:-UsePerfData -XX:TieredStopAtLevel=1 -Xss64m -Xmx<% .MemoryMiB %>m -ea -cp /layers/packages/*:out
    <% if eq .Framework "JUnit" %>assay.JUnit_TOKEN <% has `\bassum` .Tests %> <% owner `Test\b` .Tests %><% else %>assay.Assay_TOKEN <% owner `assay_TOKEN_main` (or .Tests .Code) %><% end %>
  example: assert NAME(...).equals(...);
  statement: |
    import java.util.*;
    void main(String[] arguments) throws Exception { <% .Text %>
    ; }
self_test: |
  public class Main { public static void main(String[] arguments) { System.out.println(2 * new java.util.Scanner(System.in).nextInt()); } }
