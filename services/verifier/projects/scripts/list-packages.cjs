// Lists the installed packages on descriptor 3.
'use strict';
const { existsSync, writeSync } = require('node:fs');

const lock = '/work/project/node_modules/.package-lock.json';
for (const [path, { version }] of Object.entries(existsSync(lock) ? require(lock).packages : {})) {
  if (version) writeSync(3, `${path.replace(/.*node_modules\//, '')}@${version}\n`);
}
