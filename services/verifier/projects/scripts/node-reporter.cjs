// A reporter for node:test.
'use strict';
const { send, name, finish } = require('./channel.cjs');

/** @param {AsyncIterable<{type: string, data: any}>} events */
module.exports = async function* (events) {
  /** @type {string[]} */
  const titles = [];
  send({ began: true });
  for await (const { type, data } of events) {
    if (type === 'test:start') titles.splice(data.nesting, Infinity, data.name);
    if (type === 'test:stderr') yield data.message;
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const { error, duration_ms: milliseconds, type: kind } = data.details;
    // A file that crashes, or that has no tests, is reported under its own path.
    const isFile = data.nesting === 0 && data.file?.endsWith(data.name);
    const test = name(data.file, isFile ? [] : [...titles.slice(0, data.nesting), data.name]);
    if (kind === 'suite' && (!error || error.failureType === 'subtestsFailed')) continue;
    const failure = data.todo ? 'xfailed' : isFile ? 'error' : 'failed';
    finish(test, data.skip ? 'skipped' : error ? failure : 'passed', error?.cause ?? error, milliseconds);
  }
  send({ ended: true });
};
