// /compare: two completed experiments or scores, task by task.
import { notices } from '../evidence/metrics.js';
import { pageOf, param, setParams } from '../lib/address.js';
import { get, path } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { field, select } from '../ui/forms.js';
import { pageHead } from '../ui/layout.js';
import { empty, load } from '../ui/states.js';
import { modelComparisons, successRates } from './eval/success.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

/** Older runs can be named in the address. */
const LISTED_RUNS = 200;

/** @returns {Promise<Child>} */
async function comparison() {
  const [id, reference] = [param('run'), param('reference')];
  if (!id || !reference || id === reference)
    return empty(
      'Choose two different runs',
      h('p', 'Any two completed experiments or scores that have tasks in common.'),
    );
  const { metrics, ...both } = await get(path`/v1/runs/${id}/compare/${reference}`);
  const link = (/** @type {Message} */ run) => h('a', { href: pageOf(run) }, `Run ${run.number}`);
  return [
    notices(metrics),
    modelComparisons('Difference', metrics),
    successRates(metrics),
    h('p.cluster', link(both.run), link(both.reference_run)),
  ];
}

/** @param {HTMLElement} main */
export async function show(main) {
  const { runs } = await get('/v1/runs', {
    kinds: ['eval', 'score'],
    states: 'RUN_STATE_COMPLETED',
    page_size: LISTED_RUNS,
  });
  const results = h('div.flow', { id: 'results' });
  /** @param {string} name @returns {HTMLSelectElement} */
  function chooser(name) {
    const wanted = param(name);
    const options = runs.map((/** @type {Message} */ run) => [
      String(run.number) === wanted ? wanted : run.id,
      `#${run.number} ${run.subject}`,
    ]);
    if (wanted && !options.some((/** @type {string[]} */ [value]) => value === wanted))
      options.push([wanted, `Run ${wanted}`]);
    const onchange = () => {
      setParams({ [name]: control.value });
      load(results, comparison);
    };
    const control = select([['', 'Choose a run'], ...options], wanted, { id: name, onchange });
    return control;
  }
  fill(
    main,
    pageHead(
      'Compare runs',
      'The difference in success on the tasks that both have, with its interval and a paired test.',
    ),
    h('div.card.padded.field-row', field('Run', chooser('run')), field('Against', chooser('reference'))),
    load(results, comparison),
  );
}
