// /interactive: a question and optional tests, and the evidence for the answer as it comes in.
import { ContestView } from '../evidence/contest-view.js';
import { Follower, getRun } from '../evidence/follower.js';
import { modelWarning } from '../evidence/installation.js';
import { usageFacts } from '../evidence/run-head.js';
import { pageOf, param, setParams } from '../lib/address.js';
import { post } from '../lib/api.js';
import { fill, h, region } from '../lib/dom.js';
import { codeArea, field, form, numberIn } from '../ui/forms.js';
import { facts, pageHead } from '../ui/layout.js';
import { empty, load, notice, toast } from '../ui/states.js';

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

const question = h('textarea', { id: 'question', rows: 5, required: true, placeholder: 'Write a function that…' });
const tests = codeArea({ id: 'tests', rows: 7, placeholder: 'assert slugify("A b") == "a-b"' });
const candidates = h('input', { type: 'number', min: 1, max: 100, placeholder: 'Default' });
const repairs = h('input', { type: 'number', min: 0, max: 20, placeholder: 'Default' });
const results = h('div.flow', { id: 'results', tabindex: -1 });

/** @type {Follower | undefined} */
let follower;

/** The record keeps private tests from the pages, so the browser's history holds the form through a reload. */
function remember() {
  history.replaceState({ question: question.value, tests: tests.value }, '');
}

async function ask() {
  if (!question.value.trim()) throw new Error('Write a question first.');
  const { run } = await post('/v1/ask', {
    question: question.value,
    tests: tests.value.trim() ? [tests.value] : [],
    settings: { candidates: numberIn(candidates), max_repairs: numberIn(repairs) },
  });
  remember();
  setParams({ run: run.id }, 'pushState');
  open();
  results.focus({ preventScroll: true });
  if (results.getBoundingClientRect().top > innerHeight / 2 || results.getBoundingClientRect().top < 0)
    results.scrollIntoView();
}

/** @param {string} test */
function addTest(test) {
  if (!tests.value.includes(test)) {
    // Pasted tests may be indented as a whole, and the new one must line up with them.
    const margin = tests.value.match(/^[ \t]*(?=\S)/m)?.[0] ?? '';
    tests.value = `${tests.value.trim() && `${tests.value.trimEnd()}\n`}${test.replace(/^/gm, margin)}\n`;
  }
  remember();
  tests.focus();
  tests.scrollTop = tests.scrollHeight;
  toast('Added to your tests. Ask again to use it.', 5);
}

/** @returns {HTMLElement} */
function invitation() {
  const button = (/** @type {typeof EXAMPLES[0]} */ example) => {
    const onclick = () => {
      [question.value, tests.value] = [example.question, example.tests];
      remember();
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

/** @param {Message} run @returns {HTMLElement} */
function footer(run) {
  return h(
    'div.run-foot',
    facts(usageFacts(run), 'inline'),
    h('a', { href: pageOf(run) }, `The whole record of run ${run.number}`),
  );
}

/** Shows what the address and the history's entry name. */
function open() {
  const id = param('run');
  const kept = history.state;
  [question.value, tests.value] = [kept?.question ?? '', kept?.tests ?? ''];
  follower?.stop();
  fill(results);
  load(results, async () => {
    if (!id) return invitation();
    const run = await getRun(id);
    if (id !== param('run')) return null;
    if (run.kind !== 'ask')
      return empty('This run is not a question', h('a', { href: pageOf(run) }, `See run ${run.number}`));
    question.value ||= run.spec.question;
    const view = new ContestView(run, addTest);
    const foot = region(footer);
    follower?.stop();
    follower = new Follower(run, (now, events) => {
      view.update(now, events);
      foot.show(now);
    });
    const untold =
      run.spec.tests &&
      !kept &&
      notice('info', h('p', 'This run had tests of its own. Paste them again before you ask again.'));
    return [untold, follower.element, view.all, foot.element];
  });
}

/** @param {HTMLElement} main */
export function show(main) {
  const asking = form(
    'Ask and verify',
    ask,
    field('Question', question),
    field(
      ['Tests ', h('span.muted', 'optional')],
      tests,
      'Asserts, or a whole pytest file. The model never sees them. Without them, an answer can only be self-verified.',
    ),
    h('div.field-row', field('Candidates', candidates), field('Rounds of repair', repairs)),
  );
  asking.addEventListener('change', remember);
  addEventListener('beforeunload', remember);
  addEventListener('popstate', () => location.hash === '#main' || open());
  fill(
    main,
    pageHead('Ask', 'Ask for Python code, and get it with the evidence that it works.'),
    modelWarning(),
    h('div.split', h('div.side.card.padded', asking), results),
  );
  open();
}
