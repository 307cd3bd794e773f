// /searches/ID: the best so far, the frontier, the lineage and each candidate.
import { scriptedNotice } from '../evidence/contest-view.js';
import { runHead } from '../evidence/run-head.js';
import { followSnapshots } from '../evidence/snapshots.js';
import { idInPath, param, setParams } from '../lib/address.js';
import { get, path } from '../lib/api.js';
import { fill, h, region } from '../lib/dom.js';
import { save } from '../lib/download.js';
import { NONE, duration, number, tokenCount } from '../lib/format.js';
import { action } from '../ui/buttons.js';
import { afterTyping } from '../ui/forms.js';
import { facts, section } from '../ui/layout.js';
import { empty, load, notice } from '../ui/states.js';
import { candidateView } from './search/candidate.js';
import { Lineage } from './search/lineage.js';
import { frontierPlot, progressPlot } from './search/plots.js';
import { Search, measured } from './search/search.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

/** The endings of files that are not their language's name. @type {Record<string, string>} */
const ENDINGS = { javascript: 'js', typescript: 'ts', rust: 'rs' };

/** @param {Search} search @returns {Child} */
function figures(search) {
  const { spec, result, candidates, seconds } = search;
  const best = search.get(result.best_id);
  const { figures: own, final_figures: final } = result;
  const gain = result.improved ? measured(own?.differences ?? [], true) : 'None shown';
  const spent = candidates.reduce((sum, { usage }) => sum + tokenCount(usage), 0);
  return [
    h('p.lead', spec.problem.summary),
    spec.settings.model?.model === 'scripted' && scriptedNotice(),
    result.out_of_budget && notice('open', h('p', 'The budget ended this search before it had all its candidates.')),
    facts(
      [
        [best ? `Best, ${best.id}` : 'Best', best ? measured(own?.values ?? []) || search.scoreOf(best, true) : NONE],
        result.start_id && ['Gain on the start', gain],
        final && ['On the final set', measured(final.values) || 'Not feasible'],
        ['Candidates', `${number(result.candidates)} of ${number(spec.settings.candidates)}`],
        ['Feasible', number(result.feasible)],
        ['Tokens', `${candidates.some(({ usage }) => usage?.tokens_estimated) ? '≈ ' : ''}${number(spent)}`],
        ['Time', duration(seconds.at(-1) ?? 0)],
      ],
      'figures',
    ),
  ];
}

/** @param {Search} search */
async function saveBest({ id, spec, result }) {
  const { language } = spec.problem.contract;
  const { code } = await get(path`/v1/searches/${id}/candidates/${result.best_id}`);
  save(`${spec.problem.name}-${result.best_id}.${ENDINGS[language] ?? (language || 'py')}`, new Blob([code]));
}

/** @param {HTMLElement} main */
export async function show(main) {
  const read = () => get(path`/v1/searches/${idInPath()}`);
  const first = await read();
  let search = new Search(first);
  let shown = '';

  const panel = h('div.stack', { id: 'candidate' });
  const lineage = new Lineage(pick);
  // With one objective, the frontier is just the best.
  const plots = [progressPlot, frontierPlot]
    .slice(0, search.objectives.length)
    .map((plot) => plot(search.objectives, pick));
  const record = h('a.button', { href: path`/runs/${first.run.id}` }, 'Record and audit');
  const best = action('Download the best program', () => saveBest(search), { icon: 'download' });
  const head = region((/** @type {Message} */ { run, hasBest }) =>
    runHead(run, ['/searches', 'Searches'], hasBest && best, record),
  );
  const top = h('div.region');
  const body = region((/** @type {boolean} */ any) =>
    any
      ? [
          h(
            'div.halves',
            plots.map((plot) => plot.element),
          ),
          h('div.halves', lineage.element, section('Candidate', null, panel)),
        ]
      : empty('No candidate has been verified yet', h('p', 'The plot and the lineage appear with the first one.')),
  );

  /** Shows the candidate that the reader picked, or else the best. */
  function showCandidate() {
    const id = (search.get(param('candidate')) ?? search.get(search.result.best_id) ?? search.candidates[0]).id;
    for (const plot of plots) plot.show(search, id);
    lineage.select(id);
    if (id !== shown) load(panel, () => candidateView(search, id, pick));
    shown = id;
  }

  // The tree answers at once. The plots and the code wait, so that a held arrow key is not slowed by them.
  const showSoon = afterTyping(showCandidate);

  /** @param {string} id */
  function pick(id) {
    setParams({ candidate: id });
    lineage.select(id);
    showSoon();
  }

  const state = followSnapshots(first, 'SearchCandidate', read, (summary) => {
    search = new Search(summary);
    head.show({ run: summary.run, hasBest: Boolean(search.result.best_id) });
    fill(top, figures(search));
    body.show(search.candidates.length > 0);
    if (!search.candidates.length) return;
    lineage.show(search);
    showCandidate();
  });
  fill(main, head.element, h('div.flow', state, top, body.element));
  lineage.reveal();
}
