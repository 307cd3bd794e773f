title: TypeScript
aliases: [ts]
endings: [.ts, .mts, .cts]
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
