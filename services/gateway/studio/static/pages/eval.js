// /evals/ID: an experiment's progress, metrics, plot and tasks.
import { scriptedNotice } from '../evidence/contest-view.js';
import { metricTable, notices } from '../evidence/metrics.js';
import { runHead } from '../evidence/run-head.js';
import { followSnapshots } from '../evidence/snapshots.js';
import { idInPath } from '../lib/address.js';
import { get, path, withQuery } from '../lib/api.js';
import { fill, h, region } from '../lib/dom.js';
import { decoded, save } from '../lib/download.js';
import { duration, plural } from '../lib/format.js';
import { isLive } from '../lib/watch.js';
import { action } from '../ui/buttons.js';
import { disclosure, progress, section } from '../ui/layout.js';
import { empty, load, notice } from '../ui/states.js';
import { costPlot } from './eval/cost.js';
import { groupNamer, modelComparisons, successRates } from './eval/success.js';
import { taskTable } from './eval/tasks.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

/** @param {Message} summary a `GetEvalResponse` @returns {Child} */
function standing({ run, trials, trial_count: total, metrics }) {
  const { settings } = run.spec;
  const lost = trials.filter((/** @type {Message} */ { trial }) => trial.failure_kind === 'FAILURE_KIND_SYSTEM').length;
  const design = [
    plural(settings.task_ids.length, 'task'),
    plural(settings.trials, 'trial'),
    plural(settings.modes.length, 'flow'),
    settings.models.length > 1 && plural(settings.models.length, 'model'),
  ]
    .filter(Boolean)
    .join(' × ');
  return [
    notices(metrics),
    h(
      'div.stack',
      progress(trials.length, total, 'trials'),
      h(
        'p.muted',
        [design, settings.models.join(', '), !isLive(run) && duration(run.seconds)].filter(Boolean).join(' · '),
      ),
    ),
    settings.models.includes('scripted') && scriptedNotice(),
    settings.unsealed &&
      notice(
        'open',
        h(
          'p',
          h('b', 'Unsealed. '),
          'Repair was told when the hidden tests had failed, so success after repair is not a blind result.',
        ),
      ),
    // An experiment of the first release has no notices of its own.
    lost > 0 &&
      !metrics.notices.length &&
      notice('open', h('p', `${plural(lost, 'trial')} met a system failure, which counts in no rate.`)),
  ];
}

/** @param {Message | null} metrics a `SummarizeResponse` @returns {Child} */
function tables(metrics) {
  if (!metrics) return null;
  const name = groupNamer(metrics);
  const level = `With ${metrics.resampling.level * 100}% intervals, from resampling whole tasks`;
  return [
    section('Metrics', level, metricTable('Metrics', metrics.groups, name)),
    metrics.policies.length > 0 &&
      section(
        'Review policies',
        'Scored on the same solutions',
        metricTable('Review policies', metrics.policies, (group) => name({ ...group, mode: group.policy })),
      ),
  ];
}

/** @param {string} id @returns {HTMLElement} */
function files(id) {
  const buttons = async () => {
    const { files: all } = await get(path`/v1/evals/${id}/files`);
    const button = (/** @type {Message} */ file) =>
      action(file.path, () => save(file.path.replaceAll('/', '-'), decoded(file.content)), {
        style: 'small',
        icon: 'download',
      });
    return all.map(button);
  };
  return h(
    'div.card',
    disclosure('The report, tables and samples as files', () => load(h('div.cluster'), buttons)),
  );
}

/** @param {HTMLElement} main */
export async function show(main) {
  const read = () => get(path`/v1/evals/${idInPath()}`);
  const first = await read();
  const record = h('a.button', { href: path`/runs/${first.run.id}` }, 'Record and audit');
  const compare = h('a.button', { href: withQuery('/compare', { run: first.run.id }) }, 'Compare');
  const pairs = region((/** @type {Message} */ all) => modelComparisons('Models compared', all));
  const [plot, tasks] = [costPlot(), taskTable()];
  const head = region((/** @type {Message} */ run) =>
    runHead(run, ['/evals', 'Evaluations'], run.result && compare, record),
  );
  const [top, rates, metrics] = [region(standing), region(successRates), region(tables)];
  const body = region((/** @type {boolean} */ any) =>
    any
      ? [pairs.element, h('div.halves.level', rates.element, plot.element), tasks.element, metrics.element]
      : empty('There are no figures yet', h('p', 'They appear with the first trial that counts.')),
  );
  const downloads = region((/** @type {boolean} */ completed) => completed && files(first.run.id));

  const state = followSnapshots(first, 'TrialScored', read, (summary) => {
    head.show(summary.run);
    top.show(summary);
    body.show(summary.metrics?.groups.length > 0);
    downloads.show(summary.run.state === 'RUN_STATE_COMPLETED');
    if (!summary.metrics?.groups.length) return;
    pairs.show(summary.metrics);
    rates.show(summary.metrics);
    metrics.show(summary.metrics);
    plot.show(summary.metrics);
    tasks.show(summary);
  });
  fill(main, head.element, h('div.flow', state, top.element, body.element, downloads.element));
}
