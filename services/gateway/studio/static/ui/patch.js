// Shows a unified diff, file by file.
import { h } from '../lib/dom.js';
import { code } from './code.js';
import { linesOf } from './highlight.js';
import { paged } from './layout.js';

/** @import {Child} from '../lib/dom.js' */

const FILES_PER_PAGE = 10;
/** A longer file's part is shown as one run of text. */
const MAX_LINES = 3_000;

/** @param {string} line of a hunk @returns {HTMLElement} */
function row(line) {
  if (line.startsWith('@@') || line.startsWith('\\')) return h('span.line.fold', line, '\n');
  return h({ '+': 'ins.line', '-': 'del.line' }[line[0]] ?? 'span.line', line.slice(1), '\n');
}

/** @param {string} text one file's part of a diff @param {(name: string) => Child} remark @returns {HTMLElement} */
function file(text, remark) {
  const lines = linesOf(text);
  const first = lines.findIndex((line) => line.startsWith('@@'));
  const [head, hunks] = first < 0 ? [lines, []] : [lines.slice(0, first), lines.slice(first)];
  const name = head[0].match(/^diff --git "?a\/(.*?)"? "?b\/\1"?$/)?.[1] ?? head[0];
  const count = (/** @type {string} */ sign) => hunks.filter((line) => line[0] === sign).length;
  const fate = head.join('\n').match(/^(?:new file|deleted file|new mode \d+|GIT binary patch|Binary files)/gm) ?? [];
  const size = [...fate.map((each) => (/binary/i.test(each) ? 'binary' : each)), `+${count('+')} −${count('-')}`];
  return h(
    'div.listing',
    h('div.listing-head', h('span.cluster', h('span.mono', name), remark(name)), h('span.nowrap', size.join(' · '))),
    hunks.length > MAX_LINES
      ? code(hunks.join('\n'), 'text')
      : hunks.length > 0 && h('pre.code.diff', { tabindex: 0 }, h('code', hunks.map(row))),
  );
}

/** @param {string} diff as `git diff` writes it @param {(name: string) => Child} [remark] beside a file's name @returns {HTMLElement} */
export function patch(diff, remark = () => null) {
  const files = diff.split(/(?<=\n)(?=diff --git )/);
  return paged(files, { page: 0, size: FILES_PER_PAGE }, (some) => some.map((text) => file(text, remark)));
}
