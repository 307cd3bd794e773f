// What can be done with a run that has not completed: pause, resume and cancel.
import { path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { money, number, tokenCount } from '../lib/format.js';
import { isLive } from '../lib/watch.js';
import { action, confirmed } from '../ui/buttons.js';
import { field, form, numberIn } from '../ui/forms.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */
/** @typedef {(command: 'pause' | 'resume' | 'cancel', body?: Message) => Promise<void>} Send */

/** The parts of a `Budget`. @type {{name: string, label: string, step: string, used: (run: Message) => number, format: (amount: number) => string}[]} */
const LIMITS = [
  { name: 'calls', label: 'Model calls', step: '1', used: (run) => run.usage?.calls ?? 0, format: number },
  { name: 'tokens', label: 'Tokens', step: '1', used: (run) => tokenCount(run.usage), format: number },
  {
    name: 'seconds',
    label: 'Seconds',
    step: 'any',
    used: (run) => run.seconds,
    format: (seconds) => seconds.toFixed(1),
  },
  { name: 'cost_usd', label: 'Dollars', step: 'any', used: (run) => run.usage?.cost_usd ?? 0, format: money },
];

/** @param {Message} run @returns {boolean} a plain resume would pause again at once */
function needsBudget(run) {
  const { budget } = run;
  return (
    LIMITS.some(({ name, used }) => budget?.[name] > 0 && used(run) >= budget[name]) ||
    (budget?.cost_usd > 0 && run.cost_unknown)
  );
}

/** @param {Message} run @param {Send} send @returns {HTMLElement} */
function budgetForm(run, send) {
  const limits = LIMITS.filter(({ name }) => run.budget[name] > 0).map((limit) => ({
    ...limit,
    input: h('input', {
      type: 'number',
      id: `budget-${limit.name}`,
      min: 0,
      max: 2 ** 31 - 1,
      step: limit.step,
      value: run.budget[limit.name],
      placeholder: 'No limit',
    }),
  }));
  function resume() {
    const spent = limits.find(({ input, used }) => input.valueAsNumber > 0 && input.valueAsNumber <= used(run));
    if (spent)
      throw new Error(
        `${spent.label}: ${spent.format(spent.used(run))} are used already. Allow more, or leave the field empty.`,
      );
    return send('resume', { budget: Object.fromEntries(limits.map(({ name, input }) => [name, numberIn(input)])) });
  }
  const fields = limits.map(({ label, input, used, format }) =>
    field(`${label} in all`, input, `${format(used(run))} used`),
  );
  return h('div.budget', form('Resume with this budget', resume, h('div.field-row', fields)));
}

/** @param {Message} run @param {Send} send @returns {Child} */
export function controls(run, send) {
  if (run.state === 'RUN_STATE_CANCELLED') return null;
  if (run.parent_id) return h('a.button.small', { href: path`/evals/${run.parent_id}` }, 'Go to its experiment');
  const mayResume = run.resumable && !isLive(run);
  const cancel = async () =>
    (await confirmed(
      'Cancel this run for good?',
      'A cancelled run can never be resumed. What it has done stays on record.',
      'Cancel it for good',
    )) && send('cancel');
  const withoutLost = async () =>
    (await confirmed(
      'Finish without the lost trials?',
      'Each is tried once more. Those that still fail are left out for good, the figures may be skewed, and every report starts by saying so.',
      'Finish without them',
    )) && send('resume', { finish_without_lost: true });
  return [
    h(
      'div.cluster',
      run.resumable && isLive(run) && action('Pause', () => send('pause'), { style: 'small', icon: 'pause' }),
      mayResume && !needsBudget(run) && action('Resume', () => send('resume'), { style: 'small', icon: 'play' }),
      mayResume &&
        run.kind === 'eval' &&
        run.state === 'RUN_STATE_FAILED' &&
        action('Finish without lost trials', withoutLost, { style: 'small' }),
      action('Cancel run', cancel, { style: 'small' }),
    ),
    mayResume && needsBudget(run) && budgetForm(run, send),
  ];
}
