title: TypeScript
like: javascript
aliases: [ts]
endings: [.ts]
layers:
  - {name: compiler, packages: [typescript@7.1.2, "@types/node@20.9.5"]}
program:
  # Programs for judges declare these names themselves, which Node's types would make a mistake.
  source: <% replace .Text `(?m)^declare\s+(?:var|const)\s+(?:require|process)\b.*` "" %>
  build:
    - &tsc /layers/compiler/node_modules/.bin/tsc --ignoreConfig --outDir out --rootDir . --target esnext --lib esnext --module commonjs --strict false --skipLibCheck
      --typeRoots /layers/compiler/node_modules/@types --types node --pretty false <% join .Sources %> <% if .Framework %><% join .Support %> <% .TestsFile %><% end %>
  run: node --no-rehash-snapshot --stack-size=65500 --max-old-space-size=<% .MemoryMiB %> out/<% stem .Main %>.js
tests:
  source: <% replace .Text `(?m)^declare\s+(?:var|const)\s+(?:require|process)\b.*` "" %>
  files:
    # The compiler shows a module's names to no file that does not import them.
    <% .TestsFile %>: >-
      <% if and (not .TestsImportCode) (has `(?m)^(?:import|export)\s` .Code) %>// @ts-nocheck<% "\n" %><% end -%>
      const assay_TOKEN = require("/work/out/assay_TOKEN.cjs")("SECRET");
      <% if not (has `\b(?:const|let|var|import|function)\b[^;=]*\bassert\b[^.(]|function assert` .Tests) %><% if has `(?:^|[^.\w])assert\s*[.(]` .Tests %> const assert = require("node:assert");<% end %><% end %> <% replace .Tests `(?m)^declare\s+(?:var|const)\s+(?:require|process)\b.*` "" %><% "\n" %>;assay_TOKEN.loaded();
  build: [*tsc, mv assay_TOKEN.cjs out]
  run: node --no-rehash-snapshot --max-old-space-size=<% .MemoryMiB %> <% if eq .Framework "node:test" %>--test-reporter=data:text/javascript,export%20default%20assayReporter<% end %>
    out/<% stem .TestsFile %>.js <% if not .TestsImportCode %><% range .Sources %>out/<% stem . %>.js <% end %><% end %>
self_test: |
  const n: number = Number(require("fs").readFileSync(0, "utf8"));
  console.log(2 * n);
