// Shows code, plain text and differences.
import { h } from '../lib/dom.js';
import { plural } from '../lib/format.js';
import { diffArrays } from '../third_party/diff/libesm/diff/array.js';
import { copyButton } from './buttons.js';
import { highlight, linesOf } from './highlight.js';

/** @import {Child} from '../lib/dom.js' */
/** @import {Language} from './highlight.js' */

/** Longer sources are shown as one run of text, without an element for each line. */
const MAX_NUMBERED_LINES = 3_000;
/** Unchanged lines that are kept on each side of a change. */
const CONTEXT = 3;
const DIFF_TIMEOUT_MS = 500;

/** @param {string} source @param {Language} [language] @returns {HTMLElement} */
export function code(source, language = 'source') {
  const lines = linesOf(source);
  if (language === 'text' || lines.length > MAX_NUMBERED_LINES) return h('pre.code.wrapped', { tabindex: 0 }, source);
  const content = highlight(lines, language).map((line) => h('span.line', line, '\n'));
  return h(`pre.code.${language}`, { tabindex: 0 }, h('code', content));
}

/** @param {string} source a line or two of code @returns {HTMLElement} */
export function inlineCode(source) {
  return h(
    'code.snippet',
    highlight(linesOf(source), 'source').map((line, i) => [i > 0 && '\n', line]),
  );
}

/** @param {string} title @param {string} source @param {Language} [language] @returns {HTMLElement} with a title and a copy button */
export function listing(title, source, language) {
  const head = h('div.listing-head', h('span', title), copyButton(source, title, 'bare.small'));
  return h('div.listing', head, code(source, language));
}

/** @param {Child} title @param {string} before @param {string} after @returns {HTMLElement} */
export function diff(title, before, after) {
  const [old, fresh] = [linesOf(before), linesOf(after)];
  const [oldLines, freshLines] = [highlight(old, 'source'), highlight(fresh, 'source')];
  /** @type {{count: number, added?: boolean, removed?: boolean}[]} */
  const changes = diffArrays(old, fresh, { timeout: DIFF_TIMEOUT_MS }) ?? [
    { count: old.length, removed: true },
    { count: fresh.length, added: true },
  ];
  let [inOld, inFresh, added, removed] = [0, 0, 0, 0];
  const rows = changes.map((change, i) => {
    if (change.removed) {
      removed += change.count;
      return oldLines.slice(inOld, (inOld += change.count)).map((line) => h('del.line', line, '\n'));
    }
    const lines = freshLines.slice(inFresh, (inFresh += change.count));
    if (change.added) {
      added += change.count;
      return lines.map((line) => h('ins.line', line, '\n'));
    }
    inOld += change.count;
    return unchanged(lines, i === 0 ? 0 : CONTEXT, i === changes.length - 1 ? 0 : CONTEXT);
  });
  const size = added + removed === 0 ? 'Nothing changed' : `+${added} −${removed}`;
  const body = added + removed > 0 && h('pre.code.diff', { tabindex: 0 }, h('code', rows));
  return h('div.listing', h('div.listing-head', h('span', title), h('span', size)), body);
}

/** @param {Child[]} lines @param {number} head lines kept at the start @param {number} tail and at the end @returns {Child} */
function unchanged(lines, head, tail) {
  const rows = (/** @type {Child[]} */ some) => some.map((line) => h('span.line', line, '\n'));
  const hidden = lines.length - head - tail;
  if (hidden < CONTEXT) return rows(lines);
  const fold = h('span.line.fold', plural(hidden, 'unchanged line'), '\n');
  return [rows(lines.slice(0, head)), fold, rows(lines.slice(head + hidden))];
}
