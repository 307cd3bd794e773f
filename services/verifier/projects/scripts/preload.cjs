// Loads in every Node.js process of a run. It guards the assertions, and reports what has no reporter: tape, and a plain script.
'use strict';
const assert = require('node:assert');
const { resolve } = require('node:path');
const { send, name, finish } = require('./channel.cjs');

/** @type {Record<string, any>} */
const watched = { assert, 'assert.strict': assert.strict };

function followTape() {
  const { prototype } = require(require.resolve('tape/lib/test', { paths: ['/work/project'] }));
  const { run } = prototype;
  let open = -1;
  prototype.run = function () {
    if (open < 0) send({ began: true });
    open = Math.max(open, 0) + 1;
    let count = 0;
    this.once('end', () => open--);
    this.on('result', (/** @type {any} */ result) => {
      if (typeof result === 'string') return;
      const outcome = result.skip ? 'skipped' : result.ok ? 'passed' : result.todo ? 'xfailed' : 'failed';
      const detail = result.ok ? '' : `${result.name}\n${require('node:util').inspect({ expected: result.expected, actual: result.actual })}`;
      finish(name('', [this.name, `assertion ${++count}`]), outcome, detail);
    });
    return run.call(this);
  };
  process.on('exit', () => open === 0 && send({ ended: true }));
  watched.tape = prototype;
}

/** @param {string} path */
function followScript(path) {
  const test = name(path, []);
  const { exit } = process;
  let hasEnded = false;
  send({ began: true });
  send({ started: test.id });
  // It has ended when nothing is left to do, or when it says so itself. The code may not say so for it.
  process.on('beforeExit', () => (hasEnded = true));
  process.exit = (code) => {
    hasEnded = Boolean(new Error().stack?.split('\n')[2]?.includes(path));
    return exit(code);
  };
  /** @type {unknown} */
  let thrown;
  process.on('uncaughtExceptionMonitor', (error) => (thrown = error));
  process.on('exit', (code) => {
    if (code !== 0 || thrown || hasEnded) {
      finish(test, code === 0 && !thrown ? 'passed' : 'failed', thrown);
      send({ ended: true });
    }
  });
}

if (process.env.ASSAY_TAPE) followTape();
const script = process.env.ASSAY_SCRIPT;
if (script && process.argv[1] && resolve(script).startsWith(process.argv[1])) followScript(resolve(script));

const functions = Object.entries(watched).flatMap(([owner, object]) =>
  Object.entries(Object.getOwnPropertyDescriptors(object)).map(([key, { value }]) => ({ owner, object, key, value })),
);
process.on('exit', () => {
  for (const { owner, object, key, value } of functions) {
    if (typeof value === 'function' && object[key] !== value) send({ seen: `the code replaced ${owner}.${key}` });
  }
});
