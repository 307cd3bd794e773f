// The code that a run ended with, under its true label.
import { h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { copyButton } from '../ui/buttons.js';
import { code } from '../ui/code.js';
import { icon } from '../ui/icons.js';
import { runMark } from '../ui/marks.js';

/** @import {Message} from '../lib/api.js' */

/** @param {Message} run a completed one @returns {HTMLElement} */
export function answer(run) {
  const { result } = run;
  const source = result.final_answer || result.code;
  const mark = runMark(run);
  const origin =
    source && (run.verdict === 'VERDICT_REJECTED' ? `The best attempt, ${result.selected_id}` : result.selected_id);
  return h(
    `section.answer.${mark.tone}`,
    h(
      'div.answer-head',
      h(`span.punch.large.${mark.tone}`, icon(mark.icon)),
      h(
        'div',
        h('h2', sentence(result.label || run.message)),
        h('p.muted', [mark.label, origin].filter(Boolean).join(' · ')),
      ),
      source && copyButton(source, 'the answer'),
    ),
    source && code(source),
  );
}
