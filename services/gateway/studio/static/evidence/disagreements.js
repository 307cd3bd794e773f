// Inputs on which candidates differ, each answer with the test that would settle it.
import { h } from '../lib/dom.js';
import { action, copyButton } from '../ui/buttons.js';
import { inlineCode } from '../ui/code.js';
import { section } from '../ui/layout.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

/** @typedef {(run: Message, input: string, answer: Message) => Promise<void>} OnChoice takes the answer that the user wants */

/** @param {Message | null} run a completed one @param {OnChoice} [onChoice] without it, a test can only be copied @returns {Child} */
export function disagreements(run, onChoice) {
  if (!run) return null;
  const all = run.result.disagreements ?? [];
  /** @type {(input: string, answer: Message) => Child} */
  const settle = (input, answer) =>
    onChoice
      ? action('Make it a test', () => onChoice(run, input, answer), {
          style: 'small',
          icon: 'plus',
          name: `Make it a test: ${input}, ${answer.value}`,
        })
      : copyButton(answer.test, `the test of ${input}, ${answer.value}`);
  /** @type {(input: string, answer: Message) => HTMLElement} */
  const option = (input, answer) =>
    h(
      'li',
      h('div', inlineCode(answer.value), h('p.muted', answer.candidate_ids.join(', '))),
      answer.test && settle(input, answer),
    );
  const dispute = (/** @type {Message} */ { input, answers }) =>
    h(
      'div.dispute.card',
      h('h3', inlineCode(input)),
      h(
        'ul',
        answers.map((/** @type {Message} */ answer) => option(input, answer)),
      ),
    );
  return (
    all.length > 0 &&
    section('Where the candidates disagree', 'One test from you settles it', h('div.disputes', all.map(dispute)))
  );
}
