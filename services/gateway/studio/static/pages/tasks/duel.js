// One task through the baseline and the verified flow at once.
import { cellOptions } from '../../evidence/cell-options.js';
import { ContestView } from '../../evidence/contest-view.js';
import { Follower, getRun } from '../../evidence/follower.js';
import { usageFacts } from '../../evidence/run-head.js';
import { pageOf, param, setParams } from '../../lib/address.js';
import { postOnce } from '../../lib/api.js';
import { fill, h, region } from '../../lib/dom.js';
import { tokenCount } from '../../lib/format.js';
import { action } from '../../ui/buttons.js';
import { facts } from '../../ui/layout.js';
import { load } from '../../ui/states.js';

/** @import {Message} from '../../lib/api.js' */
/** @import {Child} from '../../lib/dom.js' */

const MODES = [
  { name: 'baseline', title: 'Baseline', about: 'The first answer, as it comes' },
  { name: 'verified', title: 'Verified', about: 'Several answers, selected and repaired' },
];

/** @param {Record<string, Message>} runs by mode @returns {Child} the two outcomes in a sentence */
function comparison({ baseline, verified }) {
  if (!baseline?.result || !verified?.result) return null;
  if (
    [baseline, verified].some((run) => run.verdict === 'VERDICT_UNVERIFIED' && !run.failure_kind.endsWith('PROTOCOL'))
  )
    return h('p.comparison', h('b', 'The hidden tests did not decide, so the flows can’t be compared.'));
  const [before, after] = [baseline, verified].map((run) => run.verdict === 'VERDICT_ACCEPTED');
  const outcome = {
    'false true': 'Verification passed where the baseline did not.',
    'true false': 'The baseline passed, and the verified flow did not.',
    'true true': 'Both passed.',
    'false false': 'Neither passed.',
  }[`${before} ${after}`];
  const times = (/** @type {number} */ a, /** @type {number} */ b, /** @type {string} */ what) =>
    b > 0 && `${(a / b).toFixed(1)}× the ${what}`;
  const costs = [
    times(
      tokenCount(verified.usage),
      tokenCount(baseline.usage),
      verified.usage?.tokens_estimated ? 'tokens, by estimate,' : 'tokens',
    ),
    times(verified.seconds, baseline.seconds, 'time'),
  ].filter(Boolean);
  return h('p.comparison', h('b', outcome), costs.length > 0 && ` The verified flow took ${costs.join(' and ')}.`);
}

export class Duel {
  #columns = h('div.duel');
  #evidence = h('div.region');
  #scripted = h('div.region');
  #comparison = region(comparison);
  /** @type {Record<string, Message>} */
  #runs = {};
  /** Ends when other runs are shown, or another task. */
  #showing = new AbortController();
  #cells = cellOptions();
  options = this.#cells.element;
  elements = [this.#scripted, this.#comparison.element, this.#columns, this.#evidence];

  /** @param {string} dataset @param {Message} task */
  constructor(dataset, task) {
    this.button = action('Run both', () => this.#start(dataset, task.id), { style: 'primary', icon: 'play' });
    this.#show(MODES.map(({ name }) => param(name)));
  }

  stop() {
    this.#showing.abort();
  }

  /** @param {string} dataset @param {string} id */
  async #start(dataset, id) {
    const start = (/** @type {string} */ name) =>
      postOnce('/v1/solve', {
        dataset: { name: dataset },
        task_id: id,
        mode: `MODE_${name.toUpperCase()}`,
        settings: this.#cells.read(),
      });
    const ids = (await Promise.all(MODES.map(({ name }) => start(name)))).map(({ run }) => run.id);
    if (!this.button.isConnected) return; // Another task was chosen meanwhile.
    setParams({ baseline: ids[0], verified: ids[1] });
    this.#show(ids);
    this.#columns.firstChild.scrollIntoView({ block: 'nearest' });
  }

  /** @param {string[]} ids one for each mode, or empty */
  #show(ids) {
    this.stop();
    this.#showing = new AbortController();
    const { signal } = this.#showing;
    this.#runs = {};
    this.#comparison.show(this.#runs);
    fill(this.#evidence);
    fill(
      this.#columns,
      MODES.map(
        (mode, i) =>
          ids[i] &&
          load(h('section.duel-side', { id: mode.name }), async () => this.#column(mode, await getRun(ids[i]), signal)),
      ),
    );
  }

  /** @param {typeof MODES[0]} mode @param {Message} run @param {AbortSignal} signal @returns {Child} */
  #column({ name, title, about }, run, signal) {
    if (signal.aborted) return null;
    const view = new ContestView(run);
    const usage = region((/** @type {Message} */ now) => facts(usageFacts(now), 'figures'));
    const follower = new Follower(run, (now, events) => {
      view.update(now, events);
      usage.show(now);
      this.#runs[name] = now;
      this.#comparison.show(this.#runs);
    });
    signal.addEventListener('abort', () => follower.stop());
    if (name === 'verified') {
      fill(this.#scripted, view.scripted);
      fill(this.#evidence, h('h2.rule', 'How the verified flow decided'), view.candidates, view.evidence);
    }
    const head = h(
      'div.section-head',
      h('div', h('h2', title), h('p.muted', about)),
      h('a', { href: pageOf(run) }, `Run ${run.number}`),
    );
    return [head, usage.element, follower.element, view.outcome];
  }
}
