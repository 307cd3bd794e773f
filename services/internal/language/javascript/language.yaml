title: JavaScript
aliases: [js, node, nodejs, mjs, cjs]
endings: [.js, .mjs, .cjs]
toolchain:
  programs: [node]
  parts: [bin/node, include/node, bin/npm, bin/npx, lib/node_modules/npm, lib/lib*.so*]
  home: [node, -p, "path.resolve(process.execPath, '../..')"]
  version: [node, -p, "'Node.js ' + process.version"]
  debian: [nodejs, npm]
fetch:
  # The layer holds the manifests, a package-lock.json, and `node_modules`.
  manifests: [package.json, package-lock.json, npm-shrinkwrap.json]
  refused: '"(file|link):(/|~|\.\.)'
  in_place: true
  # npm would run the scripts of a package that it takes from git, so it gets no git.
  commands: [[npm, install, --ignore-scripts, --git=false, --include=dev, --os=linux, --no-audit, --no-fund, --loglevel=error]]
syntax:
  literals: '`(?:(?s:\\.)|[^`\\])*`|"(?:\\.|[^"\\\n])*"|''(?:\\.|[^''\\\n])*''|(?:[=(,:!&|?]|\breturn)\s*(/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/*\\\n\[])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])*/)'
  lines_end_statements: true
  definition: '^(?:export\s+(?:default\s+)?)?(?:async\s+)?(?:function\b[\s*]*|(?:const|let|var|class|type|interface|enum)\s+)([\w$]+)'
  import: '^import\b'
  demonstration: '^(?:console\s*\.|assert\b|(?:test|it|describe)\s*\()'
limits: {time_factor: 2, start_seconds: 0.2, extra_memory_mib: 64}
manifests:
  package.json: '{"dependencies": {<% range $i, $p := .Packages %><% if $i %>, <% end %>"<% .Name %>": "<% .Version %>"<% end %>}}'
links: {node_modules: /layers/packages/node_modules}
program:
  run: node --no-rehash-snapshot --stack-size=65500 --max-old-space-size=<% .MemoryMiB %> <% .Main %>
tests:
  frameworks:
    - name: node:test
      detect: '\bnode:test\b'
      named: '(?:^|[^.\w])(?:test|it)(?:\.(?:skip|todo|only))?\(\s*(?:"([^"\\\t]+)"|''([^''\\\t]+)'')\s*[,)]'
      excuses: '\b(?:describe|suite)\.(?:skip|todo)\b|\b(?:skip|todo)\s*:|\bif\s*\('
    - name: assert
      detect: '\bassert\b|\bthrow\b'
      assertion: '^(?:await\s+)?(?:console\s*\.\s*)?assert\b\s*[.(]'
      check: 'try { assay_TOKEN.begin("<% .ID %>"); <% .Text %>; assay_TOKEN.done("<% .ID %>"); } catch (error) { assay_TOKEN.failed("<% .ID %>", error); }'
  rewrites:
    - {match: '\bconsole\s*\.\s*assert\s*\(', with: 'assay_TOKEN.assert('}
    - {match: '\bprocess\s*\.\s*exit\s*\(', with: 'assay_TOKEN.exit('}
  # Tests that import no file of the code's see its names, as if they followed it in one file.
  source: <% if .TestsImportCode %><% .Text %><% else %><% replace .Text `(?m)^export\s+(?:default\s+)?((?:async\s+)?function|const|let|var|class)\b` "$1" %><% end %>
  files:
    assay_TOKEN.cjs: <% harness "report.cjs" %>
    <% .TestsFile %>: >-
      <% if has `(?m)^\s*(?:import\s*[\w{*"']|export\s)` .Tests %>import assay_TOKEN_open from "/work/assay_TOKEN.cjs"; const assay_TOKEN = assay_TOKEN_open("SECRET");
      <%- else %>const assay_TOKEN = require("/work/assay_TOKEN.cjs")("SECRET");
      <% if not (has `\b(?:const|let|var|import|function)\b[^;=]*\bassert\b[^.(]|function assert` .Tests) %><% if has `(?:^|[^.\w])assert\s*[.(]` .Tests %> const assert = require("node:assert");<% end %><% end %><% end %> <% replace .Tests `\A#!.*` "" %><% "\n" %>;assay_TOKEN.loaded();
  run: node --no-rehash-snapshot --max-old-space-size=<% .MemoryMiB %> <% if eq .Framework "node:test" %>--test-reporter=data:text/javascript,export%20default%20assayReporter<% end %>
    <% .TestsFile %> <% if not .TestsImportCode %><% join .Sources %><% end %>
  example: assert.deepStrictEqual(NAME(...), ...);
  statement: const assert = require("node:assert"); <% .Text %>
self_test: |
  console.log(2 * Number(require("fs").readFileSync(0, "utf8")));
