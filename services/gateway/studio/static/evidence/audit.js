// The result of auditing a run's record.
import { get, path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { capital, number, sentence } from '../lib/format.js';
import { bullets } from '../ui/layout.js';
import { OUTCOMES, hallmark, mark, punch } from '../ui/marks.js';
import { load, notice, prose } from '../ui/states.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

/** @type {Record<string, import('../ui/marks.js').Mark>} */
const VERDICTS = {
  VERDICT_ACCEPTED: mark('pass', 'check', 'The record holds'),
  VERDICT_REJECTED: mark('fail', 'cross', 'The record does not hold'),
  VERDICT_UNVERIFIED: mark('open', 'question', 'Partly checked'),
};

/** @type {Record<string, string>} */
const CHECKS = {
  chain: 'Hash chain',
  files: 'Tasks and tests',
  settings: 'Frozen settings',
  prompts: 'Prompts rendered again',
  replies: 'Replies parsed again',
  leaks: 'Searched for leaks',
  verdicts: 'Verdicts recomputed',
  metrics: 'Metrics recomputed',
};

/** @param {Message} audit @returns {Child} */
function report({ verdict, checks, findings, notes, head }) {
  const check = (/** @type {Message} */ { name, checked, failed }) =>
    (checked > 0 || failed > 0) &&
    h(
      'p.lane-score',
      punch(OUTCOMES[failed ? 'F' : 'P']),
      h('span', CHECKS[name] ?? capital(name)),
      h('b', number(checked)),
    );
  const finding = (/** @type {Message} */ { seq, key, file, message }) =>
    notice('fail', h('p', h('b', seq ? `Event ${seq}, ${key}: ` : file && `${file}: `), message));
  return [
    h('p', hallmark(VERDICTS[verdict])),
    h('div.checks', checks.map(check)),
    findings.map(finding),
    bullets(notes.map((/** @type {string} */ note) => prose(sentence(note)))),
    h('p.hash', { title: 'The last hash, which covers every event' }, head),
  ];
}

/** @param {Message} run @param {boolean} atOnce a long record is audited only on request @returns {HTMLElement} */
export function auditPanel(run, atOnce) {
  const host = h('div.stack', { tabindex: -1, 'aria-live': 'polite' });
  const audit = () => load(host, async () => report((await get(path`/v1/runs/${run.id}/audit`)).audit), 'Auditing');
  if (atOnce) return audit();
  const onclick = () => {
    host.replaceChildren();
    audit().focus();
  };
  host.append(
    h('p.muted', 'Checks the hash chain, searches the prompts for leaks, and recomputes every verdict.'),
    h('p', h('button.button.small', { type: 'button', onclick }, 'Audit this run')),
  );
  return host;
}
