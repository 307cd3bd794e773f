// /humaneval: find a task of any data set, and run the baseline and the verified flow side by side.
import { modelWarning } from '../evidence/installation.js';
import { param, setParams } from '../lib/address.js';
import { get, path } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { plural } from '../lib/format.js';
import { code } from '../ui/code.js';
import { disclosure, pageHead } from '../ui/layout.js';
import { empty, load, prose } from '../ui/states.js';
import { Duel } from './tasks/duel.js';
import { finder } from './tasks/finder.js';

/** @import {Message} from '../lib/api.js' */

const stage = h('div.flow', { id: 'task', tabindex: -1 });

/** @type {Duel | undefined} */
let duel;

/** @param {string} text @returns {string} the text without the breaks that only kept its lines short */
function unwrapped(text) {
  return text.replace(/(?<=[^\n]{80})\n {0,2}(?=[a-z`])/g, ' ');
}

/** @param {Message} task @param {Duel} duel @returns {HTMLElement} */
function statement(task, { button, options }) {
  const examples = task.visible_tests;
  return h(
    'section.card.task',
    h(
      'div.task-head',
      h(
        'div',
        h('h2', task.id),
        h('p.muted', [task.dataset, task.entry_point].filter((name) => name && name !== task.id).join(' · ')),
      ),
      button,
    ),
    task.spec && h('div.task-spec.as-written', { tabindex: 0 }, prose(unwrapped(task.spec.trim()))),
    task.starter && code(task.starter.trim()),
    examples.length > 0 && disclosure(plural(examples.length, 'visible example'), () => code(examples.join('\n'))),
    options,
  );
}

/** Shows the task and the runs that the address names. */
function open() {
  const [dataset, id] = [param('dataset') || 'humaneval', param('task')];
  duel?.stop();
  load(stage, async () => {
    if (!id)
      return empty(
        'Choose a task',
        h(
          'p',
          'The baseline takes the model’s first answer. The verified flow tests several, selects one and repairs it. The same hidden tests judge both.',
        ),
      );
    const { task } = await get(path`/v1/datasets/${dataset}/tasks/${id}`);
    if (id !== param('task')) return null;
    duel?.stop();
    duel = new Duel(dataset, task);
    return [statement(task, duel), duel.elements];
  });
}

/** @param {string} dataset @param {string} task */
function choose(dataset, task) {
  setParams({ dataset, task, baseline: null, verified: null }, 'pushState');
  open();
  if (stage.offsetTop > innerHeight / 2) stage.focus();
}

/** @param {HTMLElement} main */
export function show(main) {
  addEventListener('popstate', () => location.hash === '#main' || open());
  fill(
    main,
    pageHead('Tasks', 'Run one task with and without verification, and compare the verdicts and the cost.'),
    modelWarning(),
    h(
      'div.split.narrow-side',
      load(h('div.side.card.finder'), () => finder(choose)),
      stage,
    ),
  );
  open();
}
