// A reporter for Mocha.
'use strict';
const { send, name, finish } = require('./channel.cjs');

/** @param {any} test */
const named = (test) => name(test.file, test.titlePath ? test.titlePath() : [test.fullTitle()]);

/** @param {any} runner */
module.exports = function (runner) {
  runner.on('start', () => send({ began: true }));
  runner.on('pass', (/** @type {any} */ test) => finish(named(test), 'passed', '', test.duration));
  runner.on('pending', (/** @type {any} */ test) => finish(named(test), 'skipped'));
  runner.on('fail', (/** @type {any} */ test, /** @type {unknown} */ error) =>
    finish(named(test), test.type === 'test' ? 'failed' : 'error', error, test.duration),
  );
  runner.on('end', () => send({ ended: true }));
};
