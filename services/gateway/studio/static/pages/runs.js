// /runs: the history, with filters and paging.
import { runList } from '../evidence/history.js';
import { param, setParams } from '../lib/address.js';
import { path } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { afterTyping, checkbox, field, select } from '../ui/forms.js';
import { pageHead } from '../ui/layout.js';
import { STATES, VERDICTS } from '../ui/marks.js';
import { empty, load, notice } from '../ui/states.js';

/** @import {Query} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

const PAGE_SIZE = 25;
const KINDS = [
  'ask',
  'baseline',
  'verified',
  'reviewed',
  'review',
  'check',
  'project',
  'fix',
  'score',
  'reward',
  'eval',
  'search',
  'verify',
];
const FILTERS = ['subject', 'kind', 'state', 'verdict', 'children', 'parent'];

const results = h('div.stack', { id: 'results' });

/** @param {Query} changes @param {string[]} earlier the tokens of the pages before this one */
function go(changes, earlier = []) {
  setParams({ page: null, ...changes });
  history.replaceState({ earlier }, '');
  load(results, page);
}

/** @param {string} next the next page's token @returns {Child} */
function pager(next) {
  const [token, earlier] = [param('page'), history.state?.earlier ?? []];
  /** @type {(label: string, possible: boolean, turn: () => void) => HTMLElement} */
  const button = (label, possible, turn) =>
    h(
      'button.button.small',
      { type: 'button', 'aria-disabled': !possible, 'data-key': label, onclick: () => possible && turn() },
      label,
    );
  const newer = button('Newer', token !== '', () => go({ page: earlier.at(-1) }, earlier.slice(0, -1)));
  const older = button('Older', next !== '', () => go({ page: next }, [...earlier, token]));
  return (token || next) && h('nav.pager', { 'aria-label': 'Pages' }, newer, older);
}

/** @returns {Promise<Child>} */
async function page() {
  const { list, next } = await runList({
    subject: param('subject'),
    kinds: param('kind'),
    states: param('state'),
    verdict: param('verdict'),
    include_children: param('children') !== '',
    parent_id: param('parent'),
    page_size: PAGE_SIZE,
    page_token: param('page'),
  });
  if (list) return [list, pager(next)];
  if (param('page') || FILTERS.some(param))
    return empty('No run matches', h('a', { href: '/runs' }, 'Clear the filters'));
  return empty(
    'No runs yet',
    h('p', 'Everything that Assay does is recorded here, from these pages, the API and the command line.'),
    h('a.button.small', { href: '/interactive' }, 'Ask a question'),
  );
}

/** @param {string} label @param {string} name its parameter @param {string[][]} options @returns {HTMLElement} */
function choice(label, name, options) {
  const control = select([['', 'Any'], ...options], param(name), {
    id: name,
    onchange: () => go({ [name]: control.value }),
  });
  return field(label, control);
}

/** @param {HTMLElement} main */
export function show(main) {
  const labels = (/** @type {typeof STATES} */ marks) =>
    Object.entries(marks).map(([value, { label }]) => [value, label]);
  const oninput = afterTyping(() => go({ subject: subject.value.trim() }));
  const subject = h('input', {
    type: 'search',
    id: 'subject',
    maxlength: 512,
    value: param('subject'),
    placeholder: 'A task, question or problem',
    oninput,
  });
  const onchange = (/** @type {any} */ event) => go({ children: event.target.checked });
  const parent = param('parent');
  fill(
    main,
    pageHead('Runs', 'Every run, newest first, each with its whole record.'),
    parent &&
      notice(
        'info',
        h(
          'p',
          'Only the children of ',
          h('a', { href: path`/runs/${parent}` }, 'one run'),
          ' are listed. ',
          h('a', { href: '/runs' }, 'List all runs'),
        ),
      ),
    h(
      'div.filters',
      { role: 'search' },
      field('Subject', subject),
      choice(
        'Kind',
        'kind',
        KINDS.map((kind) => [kind, kind]),
      ),
      choice('State', 'state', labels(STATES)),
      choice('Verdict', 'verdict', labels(VERDICTS)),
      checkbox('Include trials', { checked: param('children') !== '', onchange }),
    ),
    load(results, page),
  );
}
