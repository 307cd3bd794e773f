// Sends events out of the cell, as assay_cell/project/channel.py does.
'use strict';
const { openSync, writeSync } = require('node:fs');
const { relative } = require('node:path');

const { stringify } = JSON;
const channel = openSync(process.env.ASSAY_REPORT ?? '/dev/null', 'w');
const counts = new Map();

/** @param {object} event */
function send(event) {
  const wellFormed = (/** @type {string} */ _, /** @type {unknown} */ value) =>
    typeof value === 'string' ? Buffer.from(value.slice(0, 3000)).toString() : value;
  writeSync(channel, stringify(event, wellFormed) + '\n');
}

/**
 * Names a test by its file and titles.
 * @param {string | undefined} path
 * @param {string[]} titles
 */
function name(path, titles) {
  const file = path ? relative('/work/project', path.replace('file://', '')) : '';
  return { id: [file, ...titles].filter(Boolean).join('::'), file };
}

/**
 * Reports a test's end. Tests with the same name are numbered.
 * @param {{id: string, file: string}} test
 * @param {string} outcome
 * @param {unknown} [error]
 * @param {number} [milliseconds]
 */
function finish({ id, file }, outcome, error, milliseconds = 0) {
  const count = (counts.get(id) ?? 0) + 1;
  counts.set(id, count);
  const message = error ? String(Object(error).stack ?? error) : '';
  send({ finished: { id: count > 1 ? `${id} (${count})` : id, file, outcome, message, seconds: milliseconds / 1000 } });
}

module.exports = { send, name, finish };
