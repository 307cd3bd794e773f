// /interactive: a question and optional tests, and the evidence for the answer as it comes in.
import { cellOptions } from '../evidence/cell-options.js';
import { modelWarning } from '../evidence/installation.js';
import { Workbench } from '../evidence/workbench.js';
import { post, postOnce } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { plural } from '../lib/format.js';
import { action } from '../ui/buttons.js';
import { codeArea, field, numberIn } from '../ui/forms.js';
import { pageHead } from '../ui/layout.js';
import { empty, toast } from '../ui/states.js';

/** @import {Message} from '../lib/api.js' */

const EXAMPLES = [
  {
    name: 'Merge intervals, with tests',
    question: 'Write merge(intervals), which merges overlapping (start, end) pairs and returns them in order.',
    tests:
      'assert merge([(1, 3), (2, 6), (8, 9)]) == [(1, 6), (8, 9)]\nassert merge([(4, 5), (1, 4)]) == [(1, 5)]\nassert merge([]) == []\n',
  },
  { name: 'A median, without', question: 'Write a function that returns the median of a list of numbers.', tests: '' },
];

/** As many as the API takes. */
const MAX_KEPT = 10;

const question = h('textarea', {
  id: 'question',
  name: 'question',
  rows: 5,
  required: true,
  placeholder: 'Write a function that…',
});
const tests = codeArea({ id: 'tests', name: 'tests', rows: 7, placeholder: 'assert slugify("A b") == "a-b"' });
const candidates = h('input', { type: 'number', name: 'candidates', min: 1, max: 100, placeholder: 'Default' });
const repairs = h('input', { type: 'number', name: 'repairs', min: 0, max: 20, placeholder: 'Default' });
/** The candidates that enter again, as JSON: each with the `question` and the disputed `input` for which it was chosen. */
const kept = h('input', { type: 'hidden', name: 'kept', onchange: showKept });
const keptNote = h('div.region');
const cells = cellOptions('Python, by default');
/** @type {Workbench} */
let bench;

/** @returns {Message[]} none once the question is another */
function keptCandidates() {
  return JSON.parse(kept.value || '[]').filter((/** @type {Message} */ each) => each.question === question.value);
}

/** @param {Message[]} all */
function keep(all) {
  kept.value = all.length ? JSON.stringify(all.slice(-MAX_KEPT)) : '';
  showKept();
  bench.noteEdit();
}

function showKept() {
  const names = new Set(keptCandidates().map(({ candidate, number }) => `${candidate} of run ${number}`));
  const remove = action('Leave out', () => keep([]), { style: 'small' });
  fill(
    keptNote,
    names.size > 0 && h('p.cluster.hint', { id: 'kept' }, `Entered again: ${[...names].join(', ')}.`, remove),
  );
}

async function ask() {
  if (!question.value.trim()) throw new Error('Write a question first.');
  const earlier = new Map(
    keptCandidates().map(({ run, candidate }) => [run + candidate, { run_id: run, candidate_id: candidate }]),
  );
  const { run } = await postOnce('/v1/ask', {
    question: question.value,
    tests: tests.value.trim() ? [tests.value] : [],
    keep: [...earlier.values()],
    settings: { candidates: numberIn(candidates), max_repairs: numberIn(repairs), ...cells.read() },
  });
  return run;
}

/** @type {import('../evidence/disagreements.js').OnChoice} */
async function choose(run, input, { test, candidate_ids: [candidate] }) {
  const before = tests.value;
  const { tests: after, replaced } = await post('/v1/ask/add-test', { tests: before, input, test });
  tests.value = after;
  keep([
    ...keptCandidates().filter((each) => each.input !== input),
    { run: run.id, number: run.number, candidate, input, question: question.value },
  ]);
  tests.focus();
  tests.scrollTop = tests.scrollHeight;
  const done = replaced ? `Added, in place of ${plural(replaced, 'test')} of the same call.` : 'Added to your tests.';
  toast(`${after === before ? 'Your tests have this one already.' : done} Ask again to use it.`, 5);
}

/** @returns {HTMLElement} */
function invitation() {
  const button = (/** @type {typeof EXAMPLES[0]} */ example) => {
    const onclick = () => {
      [question.value, tests.value] = [example.question, example.tests];
      keep([]);
      question.focus();
    };
    return h('button.button.small', { type: 'button', onclick }, example.name);
  };
  return empty(
    'The evidence will appear here',
    h(
      'p',
      'Several candidates are written and run in the sandbox. You see every test that each one met, and why one of them won.',
    ),
    h('p.cluster', EXAMPLES.map(button)),
  );
}

/** @param {Message} run @returns {{values: Message, lacks: string}} */
function recall({ spec }) {
  return {
    values: {
      question: spec.question,
      language: spec.settings.language,
      assurance: spec.settings.assurance,
      requirements: spec.requirements.join('\n'),
    },
    lacks: spec.tests
      ? 'This run had tests of its own, which the form does not hold. Paste them again before you ask again.'
      : '',
  };
}

/** @param {HTMLElement} main */
export function show(main) {
  question.addEventListener('input', showKept);
  const fields = [
    field('Question', question),
    field(
      ['Tests ', h('span.muted', 'optional')],
      tests,
      'Asserts, or a whole file of tests. The model never sees them. Without them, an answer can only be self-verified.',
    ),
    kept,
    keptNote,
    h('div.field-row', field('Candidates', candidates), field('Rounds of repair', repairs)),
    cells.element,
  ];
  bench = new Workbench({
    kind: 'ask',
    label: 'Ask and verify',
    fields,
    start: ask,
    invitation,
    recall,
    onChoice: choose,
  });
  fill(
    main,
    pageHead('Ask', 'Ask for code, and get it with the evidence that it works.'),
    modelWarning(),
    bench.element,
  );
}
