// The table by task. Each mark is one trial, and leads to its run.
import { path } from '../../lib/api.js';
import { fill, h } from '../../lib/dom.js';
import { checkbox } from '../../ui/forms.js';
import { paged, section, table } from '../../ui/layout.js';
import { BROKEN_TASK, GUARDED, OUTCOMES, SYSTEM_FAILURE, UNUSABLE, legend, punch } from '../../ui/marks.js';
import { empty } from '../../ui/states.js';
import { groupNamer } from './success.js';

/** @import {Message} from '../../lib/api.js' */

/** @param {Message} trial @returns {import('../../ui/marks.js').Mark} */
function markOf({ success, failure_kind: kind, task_fault: fault, assurance }) {
  if (fault) return BROKEN_TASK;
  if (success && assurance === 'guarded') return GUARDED;
  if (kind === 'FAILURE_KIND_SYSTEM') return SYSTEM_FAILURE;
  if (kind === 'FAILURE_KIND_PROTOCOL') return UNUSABLE;
  return OUTCOMES[success ? 'P' : 'F'];
}

/** @param {Message} scored a `TrialScored` @returns {HTMLElement} */
function trialLink({ run_id: id, trial, message }) {
  const label = `${trial.task_id}, ${trial.mode}, trial ${trial.index + 1}: ${message}`;
  return h('a.trial', { href: path`/runs/${id}`, 'data-key': id }, punch(markOf(trial), label));
}

/** @returns {{element: HTMLElement, show: (summary: Message) => void}} */
export function taskTable() {
  const host = h('div.stack', { id: 'by-task' });
  const place = { page: 0, size: 25 };
  const filter = checkbox('Only tasks with a failure', { onchange: draw });
  /** @type {Message} */
  let summary;

  function draw() {
    const { groups } = summary.metrics;
    const failing = filter.firstChild instanceof HTMLInputElement && filter.firstChild.checked;
    const byTask = Map.groupBy(/** @type {Message[]} */ (summary.trials), ({ trial }) => trial.task_id);
    /** @type {string[]} */
    const tasks = summary.run.spec.settings.task_ids.filter((/** @type {string} */ id) =>
      byTask.get(id)?.some(({ trial }) => !failing || !trial.success),
    );
    /** @type {(id: string, group: Message) => HTMLElement} */
    const cell = (id, { model, mode }) =>
      h(
        'div.trials',
        byTask
          .get(id)
          ?.filter(({ trial }) => trial.model === model && trial.mode === mode)
          .map(trialLink),
      );
    const page = (/** @type {string[]} */ ids) =>
      table(
        'Trials by task',
        ['Task', ...groups.map(groupNamer(summary.metrics))],
        ids.map((id) => [id, ...groups.map((/** @type {Message} */ group) => cell(id, group))]),
      );
    const marks = new Set([
      OUTCOMES.P,
      OUTCOMES.F,
      ...summary.trials.map((/** @type {Message} */ { trial }) => markOf(trial)),
    ]);
    fill(host, tasks.length ? [paged(tasks, place, page), legend([...marks])] : empty('No trial failed'));
  }

  return {
    element: section('By task', ['Each mark opens its run', filter], host),
    show(latest) {
      summary = latest;
      draw();
    },
  };
}
