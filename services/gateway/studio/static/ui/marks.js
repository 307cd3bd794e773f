// Hallmarks: verdicts and outcomes, each told by a shape and a word as well as a colour.
import { h } from '../lib/dom.js';
import { icon } from './icons.js';

/** @import {Message} from '../lib/api.js' */
/** @import {IconName} from './icons.js' */
/** @typedef {{tone: string, icon: IconName, label: string}} Mark */

/** @type {(tone: string, icon: IconName, label: string) => Mark} */
export const mark = (tone, icon, label) => ({ tone, icon, label });

export const SELECTED = mark('gold', 'star', 'Selected');
export const SYSTEM_FAILURE = mark('open', 'alert', 'System failure');
export const GUARDED = mark('info', 'approx', 'Guarded');
export const BROKEN_TASK = mark('idle', 'dash', 'Broken task, left out');
export const UNUSABLE = mark('open', 'question', 'Unusable reply');

/** @type {Record<string, Mark>} */
export const VERDICTS = {
  VERDICT_ACCEPTED: mark('pass', 'check', 'Accepted'),
  VERDICT_REJECTED: mark('fail', 'cross', 'Rejected'),
  VERDICT_UNVERIFIED: mark('open', 'question', 'Unverified'),
};

/** @type {Record<string, Mark>} */
export const STATES = {
  RUN_STATE_QUEUED: mark('idle', 'clock', 'Queued'),
  RUN_STATE_RUNNING: mark('info', 'spinner', 'Running'),
  RUN_STATE_PAUSED: mark('open', 'pause', 'Paused'),
  RUN_STATE_COMPLETED: mark('idle', 'flag', 'Completed'),
  RUN_STATE_FAILED: SYSTEM_FAILURE,
  RUN_STATE_CANCELLED: mark('idle', 'dash', 'Cancelled'),
};

/** By the letters of `TestResults.outcomes`. @type {Record<string, Mark>} */
export const OUTCOMES = {
  P: mark('pass', 'check', 'Passed'),
  F: mark('fail', 'cross', 'Failed'),
  E: mark('fail', 'alert', 'Raised or died'),
  T: mark('fail', 'clock', 'Timed out'),
  S: mark('idle', 'dash', 'Skipped'),
  U: mark('open', 'question', 'Unverified'),
  '-': mark('blank', 'dot', 'Not run'),
};

/** @param {Message} run @returns {Mark} */
export function runMark(run) {
  if (run.state !== 'RUN_STATE_COMPLETED') return STATES[run.state];
  // An answer that passed only the model's own checks must not look like one that passed the user's.
  if (run.kind === 'ask' && run.message.startsWith('Self-verified')) return mark('info', 'approx', 'Self-verified');
  if (run.kind === 'eval' && /^incomplete|met a system failure/.test(run.message))
    return mark('open', 'alert', 'Incomplete');
  // Lists have only the message.
  if (run.verdict === 'VERDICT_ACCEPTED' && run.message.endsWith('(guarded)'))
    return mark('pass', 'check', 'Accepted, guarded');
  return VERDICTS[run.verdict] ?? STATES[run.state];
}

/** @param {Mark} mark @param {string} [label] @returns {HTMLElement} the mark with its word */
export function hallmark(mark, label = mark.label) {
  return h(`span.hallmark.${mark.tone}`, icon(mark.icon), label);
}

/** @param {Mark} mark @param {string} [label] @returns {HTMLElement} the mark alone, with its word for screen readers */
export function punch(mark, label = mark.label) {
  return h(`span.punch.${mark.tone}`, { role: 'img', 'aria-label': label, title: label }, icon(mark.icon));
}

/** @param {Mark[]} marks @returns {HTMLElement} */
export function legend(marks) {
  const entry = (/** @type {Mark} */ mark) => h('li', h(`span.punch.${mark.tone}`, icon(mark.icon)), mark.label);
  return h('ul.legend', marks.map(entry));
}
