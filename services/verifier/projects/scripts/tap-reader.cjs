// Reports the TAP on stdin, from a runner whose own process prints it, such as AVA.
'use strict';
const { readFileSync } = require('node:fs');
const { send, name, finish } = require('./channel.cjs');

send({ began: true });
const text = readFileSync(0, 'utf8');
for (const [, failed, title, directive, detail] of text.matchAll(/^(not )?ok \d+ -? ?(.*?)(?: # (.*))?$((?:\n .*)*)/gm)) {
  const outcome = /^(skip|todo)/i.test(directive ?? '') ? 'skipped' : failed ? 'failed' : 'passed';
  finish(name('', [title]), outcome, failed && detail);
}
if (/^1\.\.\d+/m.test(text)) send({ ended: true });
