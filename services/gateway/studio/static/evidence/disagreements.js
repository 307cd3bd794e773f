// Inputs on which candidates differ, each answer with the test that would settle it.
import { h } from '../lib/dom.js';
import { action, copyButton } from '../ui/buttons.js';
import { inlineCode } from '../ui/code.js';
import { section } from '../ui/layout.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

/** @param {Message[]} all @param {(test: string) => void} [onTest] without it, a test can only be copied @returns {Child} */
export function disagreements(all, onTest) {
  const settle = (/** @type {string} */ test) =>
    onTest
      ? action('Make it a test', () => onTest(test), { style: 'small', icon: 'plus', name: `Make it a test: ${test}` })
      : copyButton(test, `the test ${test}`);
  const option = (/** @type {Message} */ { value, candidate_ids: ids, test }) =>
    h('li', h('div', inlineCode(value), h('p.muted', ids.join(', '))), test && settle(test));
  const dispute = (/** @type {Message} */ { input, answers }) =>
    h('div.dispute.card', h('h3', inlineCode(input)), h('ul', answers.map(option)));
  return (
    all.length > 0 &&
    section('Where the candidates disagree', 'One test from you settles it', h('div.disputes', all.map(dispute)))
  );
}
