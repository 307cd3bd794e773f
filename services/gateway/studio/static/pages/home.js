// /: what Assay does, the state of this installation, and a first thing to try.
import { runList } from '../evidence/history.js';
import { lacksModel } from '../evidence/installation.js';
import { pageOf } from '../lib/address.js';
import { get, path, postOnce } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { action } from '../ui/buttons.js';
import { listing } from '../ui/code.js';
import { icon } from '../ui/icons.js';
import { section } from '../ui/layout.js';
import { OUTCOMES, hallmark, mark, punch } from '../ui/marks.js';
import { load, prose } from '../ui/states.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

const STEPS = [
  ['Generate', 'A model writes several candidates. It never sees the tests that will judge them.'],
  ['Verify', 'Each one runs in a sandbox, with the tests in another. Code can’t touch its own verdict.'],
  ['Judge', 'A fixed rule selects the best and gives its reasons. What fails is sent back for repair.'],
  ['Record', 'Every prompt, reply and result goes into a hash-chained log that anyone can audit.'],
];

const ENDPOINTS = [
  ['A hosted model', 'LLM_BASE_URL=https://api.openai.com/v1\nLLM_MODEL=gpt-4o-mini\nLLM_API_KEY=your-key\n'],
  ['A model on this machine, with Ollama', 'LLM_BASE_URL=http://localhost:11434/v1\nLLM_MODEL=qwen2.5-coder\n'],
];

/** @param {string} name @param {string} problem @param {Child} value @param {string} detail @param {import('../ui/marks.js').Mark} [broken] @returns {HTMLElement} */
function part(name, problem, value, detail, broken = mark('fail', 'cross', 'Not working')) {
  return h(
    'li.part',
    problem ? punch(broken) : punch(OUTCOMES.P, 'Working'),
    h(
      'div',
      h('p', h('span.muted', name), h('b', value || broken.label)),
      h('p.muted', prose(problem ? sentence(problem) : detail)),
    ),
  );
}

/** @param {Message} status @returns {Child} */
function installation(status) {
  const { coder, reviewer } = status.models ?? {};
  const { isolation, walls = [] } = status.sandbox ?? {};
  const model = lacksModel(status)
    ? part('Model', 'Checking code and the demo work without one.', '', '', mark('open', 'dash', 'None set'))
    : part('Model', status.models_problem || coder?.problem, coder?.model || coder?.command, coder?.base_url ?? '');
  return h(
    'ul.divided',
    model,
    reviewer?.model &&
      reviewer.model !== coder.model &&
      part('Reviewer', reviewer.problem, reviewer.model, reviewer.base_url),
    part(
      'Sandbox',
      status.sandbox_problem,
      isolation?.backend,
      [isolation?.runtime, isolation?.limiter, `${walls.length} walls in force`].join(' · '),
    ),
    part('Database', status.database_problem, status.database?.engine, status.database?.location ?? ''),
  );
}

/** @returns {HTMLElement} */
function modelSetup() {
  const element = section(
    'Set a model',
    null,
    h(
      'p.muted',
      prose(
        'Any OpenAI-compatible endpoint will do. Put its settings in the environment, or in `.env` where you run `assay serve`, and start it again.',
      ),
    ),
    h(
      'div.halves.even',
      ENDPOINTS.map(([title, settings]) => listing(title, settings, 'text')),
    ),
  );
  element.id = 'model';
  return element;
}

/** @returns {Promise<Child>} */
async function scenes() {
  const start = async (/** @type {string} */ name) =>
    location.assign(pageOf((await postOnce(path`/v1/demo/scenes/${name}/start`)).run));
  const scene = (/** @type {Message} */ { name, title, story }) =>
    h(
      'li.card.scene',
      h('h3', sentence(title)),
      h('p.muted', prose(story)),
      action('Run it', () => start(name), { style: 'small', icon: 'play', name: `Run it: ${title}` }),
    );
  return h('ul.scenes', (await get('/v1/demo/scenes')).scenes.map(scene));
}

/** @param {HTMLElement} main */
export function show(main) {
  const [first, setup, recent] = [h('p.cluster.first'), h('div.region'), h('div.region')];
  const version = h('span.muted');
  const button = (/** @type {string} */ href, /** @type {string} */ label) =>
    h('a.button.primary.large', { href }, label, icon('arrow'));
  const offer = (/** @type {boolean} */ demo) =>
    fill(
      first,
      demo
        ? [
            button('#demo', 'Watch the scripted demo'),
            h('a.button.large', { href: '/check' }, 'Check your code'),
            h('a.button.large', { href: '#model' }, 'Set a model'),
          ]
        : [button('/interactive', 'Ask a question'), h('a.button.large', { href: '/humaneval' }, 'Compare on a task')],
    );

  const parts = load(
    h('div', { id: 'installation' }),
    async () => {
      const status = await get('/v1/status', { probe: true });
      fill(version, status.version);
      fill(setup, lacksModel(status) && modelSetup());
      if (lacksModel(status)) offer(true);
      if (location.hash) document.getElementById(location.hash.slice(1))?.scrollIntoView();
      return installation(status);
    },
    'Asking each part',
  );
  offer(false);

  runList({ page_size: 5 }).then(
    ({ list }) => fill(recent, list && section('Recent runs', h('a', { href: '/runs' }, 'All runs'), list)),
    () => {}, // The installation's card names the fault.
  );

  const demo = section(
    'See it at work',
    [hallmark(mark('info', 'play', 'Scripted demo')), 'The replies are scripted. The tests and the sandbox are real.'],
    load(h('div'), scenes),
  );
  demo.id = 'demo';
  fill(
    main,
    h(
      'div.hero',
      h(
        'div',
        h('h1', h('span', 'A model proposes code. '), h('span', 'The evidence decides.')),
        h(
          'p.lead',
          'Assay runs AI-written code against tests that it can’t see or sway, and shows you why an answer passed or failed.',
        ),
        first,
      ),
      h('section.card.installation', h('div.listing-head', h('h2', 'This installation'), version), parts),
    ),
    h(
      'div.flow',
      h(
        'ol.steps',
        STEPS.map(([title, text]) => h('li', h('h2', title), h('p.muted', text))),
      ),
      demo,
      setup,
      recent,
    ),
  );
}
