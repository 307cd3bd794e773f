// The code that a run ended with, under its true label.
import { h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { copyButton } from '../ui/buttons.js';
import { code } from '../ui/code.js';
import { icon } from '../ui/icons.js';
import { bullets } from '../ui/layout.js';
import { runMark } from '../ui/marks.js';
import { prose } from '../ui/states.js';

/** @import {Message} from '../lib/api.js' */

/** @type {Record<string, string>} */
const ASSURANCES = {
  separate: 'Decided out of the code’s reach',
  guarded: 'Guarded: the code shared a process with its tests',
};

/** @param {Message} run @returns {string} which code is shown */
function origin({ kind, verdict, result: { selected_id: id } }) {
  // A review's verdict is on the code as it was given, not on the revision.
  if (kind === 'review') return id.startsWith('revision') ? 'Below is the revision of the code that you gave' : '';
  return verdict === 'VERDICT_REJECTED' ? `The best attempt, ${id}` : id;
}

/** @param {Message} run a completed one @returns {HTMLElement} */
export function answer(run) {
  const { result } = run;
  const source = result.final_answer || result.code;
  const mark = runMark(run);

  return h(
    `section.answer.${mark.tone}`,
    h(
      'div.answer-head',
      h(`span.punch.large.${mark.tone}`, icon(mark.icon)),
      h(
        'div',
        h('h2', prose(sentence(run.message))),
        h('p.muted', [mark.label, ASSURANCES[run.assurance], source && origin(run)].filter(Boolean).join(' · ')),
      ),
      source && copyButton(source, 'the answer'),
    ),
    run.caveats.length > 0 &&
      h('div.answer-notes', bullets(run.caveats.map((/** @type {string} */ text) => prose(sentence(text))))),
    result.advice?.length > 0 && h('div.answer-notes', h('h3', 'What to try next'), bullets(result.advice.map(prose))),
    source && code(source),
  );
}
