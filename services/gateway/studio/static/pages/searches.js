// /searches: the searches so far, and a form that starts one.
import { cellOptions } from '../evidence/cell-options.js';
import { launcher } from '../evidence/launcher.js';
import { pageOf } from '../lib/address.js';
import { get, postOnce } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { codeArea, field, form, numberIn, select } from '../ui/forms.js';
import { pageHead } from '../ui/layout.js';
import { empty } from '../ui/states.js';

/** @import {Message} from '../lib/api.js' */

const POLICIES = [
  ['ANCHOR_POLICY_UNSPECIFIED', 'What suits the problem'],
  ['ANCHOR_POLICY_GREEDY', 'The best so far'],
  ['ANCHOR_POLICY_TOP_K', 'The best of several families'],
  ['ANCHOR_POLICY_PARETO', 'The Pareto frontier'],
  ['ANCHOR_POLICY_ISLANDS', 'Islands of varied programs'],
];

async function searchForm() {
  const { problems } = await get('/v1/problems');
  const summary = h('span');
  const describe = () => fill(summary, problems[problem.selectedIndex].summary);
  const problem = select(
    problems.map((/** @type {Message} */ { name }) => [name, name]),
    'knapsack',
    { id: 'problem', onchange: describe },
  );
  const candidates = h('input', { type: 'number', id: 'candidates', min: 1, max: 10_000, value: 20 });
  const policy = select(POLICIES, POLICIES[0][0]);
  const program = codeArea({ id: 'program', rows: 6 });
  const options = cellOptions('The problem’s own');
  const start = async () => {
    const { run } = await postOnce('/v1/searches', {
      problem: { builtin: problem.value },
      starts: program.value.trim() ? [{ name: 'program', code: `${program.value.trimEnd()}\n` }] : [],
      ...options.read(),
      settings: { candidates: numberIn(candidates), policy: policy.value },
    });
    location.assign(pageOf(run));
  };
  describe();
  return form(
    'Start',
    start,
    field('Problem', problem, summary),
    field('Start from', program, 'A program of yours to improve. With none, the model writes drafts.'),
    field('Candidates', candidates, 'One model call each.'),
    field('Build on', policy),
    options.element,
  );
}

/** @param {HTMLElement} main */
export function show(main) {
  const none = empty(
    'No searches yet',
    h('p', 'Start one here, or search a problem of your own with ', h('code', 'assay search'), '.'),
  );
  fill(
    main,
    pageHead('Searches', 'Better programs for a measurable goal, ranked on facts that Assay recomputes.'),
    launcher({ kind: 'search', title: 'New search', form: searchForm, none }),
  );
}
