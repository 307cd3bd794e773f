// /evals: the experiments so far, and a form that starts one.
import { cellOptions } from '../evidence/cell-options.js';
import { listDatasets, readyDataset } from '../evidence/datasets.js';
import { launcher } from '../evidence/launcher.js';
import { pageOf } from '../lib/address.js';
import { post, postOnce } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { number, plural } from '../lib/format.js';
import { readDraft, writeDraft } from '../lib/session.js';
import { action } from '../ui/buttons.js';
import { checkbox, codeArea, field, form, numberIn, restore, select, valuesOf } from '../ui/forms.js';
import { pageHead } from '../ui/layout.js';
import { empty, load } from '../ui/states.js';

async function evalForm() {
  const datasets = await listDatasets();
  const dataset = select(
    datasets.map(({ key, label }) => [key, label]),
    readyDataset(datasets),
    { id: 'dataset', name: 'dataset' },
  );
  const tasks = h('input', {
    type: 'number',
    id: 'tasks',
    name: 'tasks',
    min: 1,
    max: 100_000,
    value: 10,
    placeholder: 'All',
  });
  const trials = h('input', { type: 'number', id: 'trials', name: 'trials', min: 1, max: 1000, value: 1 });
  const mode = (/** @type {string} */ name) =>
    checkbox(name, { name, value: `MODE_${name.toUpperCase()}`, checked: name !== 'Reviewed' });
  const modes = h('fieldset', h('legend', 'Flows'), h('div.cluster', ['Baseline', 'Verified', 'Reviewed'].map(mode)));
  const models = codeArea({ id: 'models', name: 'models', rows: 2, placeholder: 'The server’s own model' });
  const cells = cellOptions();
  const plan = h('div.region', { role: 'status' });

  function request() {
    const chosen = [...modes.querySelectorAll(':checked')].map((box) => box.value);
    if (!chosen.length) throw new Error('Choose at least one flow.');
    return {
      dataset: { name: dataset.value },
      settings: {
        modes: chosen,
        task_limit: numberIn(tasks),
        trials: numberIn(trials),
        models: [...new Set(models.value.split(/[\s,]+/).filter(Boolean))],
        solve: cells.read(),
      },
    };
  }
  async function count() {
    const { trial_count: total, min_calls: least, max_calls: most } = await post('/v1/evals/plan', request());
    return h(
      'p.muted',
      `${plural(total, 'trial')}, and ${least === most ? '' : `${number(least)} to `}${plural(most, 'model call')}.`,
    );
  }
  async function start() {
    const { run } = await postOnce('/v1/evals', request());
    writeDraft('eval', null);
    location.assign(pageOf(run));
  }

  const element = form(
    'Start',
    start,
    field('Data set', dataset),
    h('div.field-row', field('Tasks', tasks), field('Trials of each', trials)),
    field('Models', models, 'One a line, as the endpoint names them. Each pair is compared.'),
    modes,
    cells.element,
    plan,
  );
  element.lastElementChild?.append(action('Count the calls', () => load(plan, count)));
  restore(element, readDraft('eval') ?? {});
  element.addEventListener('input', () => {
    fill(plan);
    writeDraft('eval', valuesOf(element));
  });
  return element;
}

/** @param {HTMLElement} main */
export function show(main) {
  const none = empty(
    'No evaluations yet',
    h('p', 'Start one here, or with ', h('code', 'assay eval'), ' for every setting.'),
  );
  fill(
    main,
    pageHead('Evaluations', [
      'Many tasks through each flow and model, with intervals that say how much the difference means. You can also ',
      h('a', { href: '/compare' }, 'compare two finished runs'),
      '.',
    ]),
    launcher({ kind: 'eval', title: 'New evaluation', form: evalForm, none }),
  );
}
