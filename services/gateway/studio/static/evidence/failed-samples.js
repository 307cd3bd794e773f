// The samples of a score that did not pass, filtered and a page at a time.
import { get, path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { number, sentence } from '../lib/format.js';
import { listing } from '../ui/code.js';
import { afterTyping, field, select } from '../ui/forms.js';
import { disclosure, pager, section } from '../ui/layout.js';
import { OUTCOMES, UNUSABLE, mark, punch } from '../ui/marks.js';
import { empty, load } from '../ui/states.js';
import { executionView } from './execution.js';

/** @import {Message} from '../lib/api.js' */

const PAGE_SIZE = 25;
/** @type {Record<string, import('../ui/marks.js').Mark>} */
const MARKS = {
  failed: OUTCOMES.F,
  unverified: OUTCOMES.U,
  unusable: UNUSABLE,
  unscored: mark('open', 'alert', 'Not scored'),
};

/** @param {Message} sample a `FailedSample` @returns {HTMLElement} */
function entry({ index, line, task_id: task, outcome, cause, code, execution, same_as: sameAs }) {
  const place = line ? `line ${number(line)}` : `sample ${number(index + 1)}`;
  const summary = [
    punch(MARKS[outcome]),
    h('span.step', h('b', task), h('span.mono.muted', place), h('span.step-remark', sentence(cause.split('\n')[0]))),
  ];
  const body = () => [
    typeof sameAs === 'number' &&
      h('p.muted', `It is the same as sample ${number(sameAs + 1)}, so the two share one result.`),
    execution ? executionView(execution) : h('p', sentence(cause)),
    code && (execution ? listing(`The code of ${place}`, code) : listing(`The reply of ${place}`, code, 'text')),
  ];
  return h('li', disclosure(summary, body));
}

/** @param {Message} run @returns {HTMLElement} */
export function failedSamples(run) {
  const host = h('div.stack', { id: 'failed-samples' });
  const task = h('input', { type: 'search', id: 'sample-task', maxlength: 256, oninput: afterTyping(() => turn(0)) });
  const outcomes = Object.entries(MARKS).map(([value, { label }]) => [value, label]);
  const outcome = select([['', 'Any'], ...outcomes], '', { id: 'sample-outcome', onchange: () => turn(0) });

  /** @param {number} page @returns {HTMLElement} */
  function turn(page) {
    const query = { task: task.value.trim(), outcome: outcome.value, page_size: PAGE_SIZE, offset: page * PAGE_SIZE };
    return load(host, async () => {
      const { samples, total } = await get(path`/v1/runs/${run.id}/failed-samples`, query);
      if (!total) return empty('No sample matches');
      return [h('ol.card.divided.timeline.samples', samples.map(entry)), pager({ page, size: PAGE_SIZE }, total, turn)];
    });
  }
  return section(
    'Samples that did not pass',
    null,
    h('div.field-row', field('Task', task), field('Outcome', outcome)),
    turn(0),
  );
}
