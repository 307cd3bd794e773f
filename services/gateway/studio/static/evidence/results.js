// The results of runs that have no candidates to compare: scores, projects, artifacts, experiments and searches.
import { typeOf } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { number, sentence } from '../lib/format.js';
import { listing } from '../ui/code.js';
import { bullets, disclosure, facts } from '../ui/layout.js';
import { recordView } from '../ui/record.js';
import { prose } from '../ui/states.js';
import { answer } from './answer.js';
import { observationTable } from './execution.js';
import { failedSamples } from './failed-samples.js';
import { findings } from './findings.js';
import { metricTable, notices } from './metrics.js';
import { fixView, projectView } from './project.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

const COUNTS = {
  samples: 'Samples',
  passed: 'Passed',
  passed_guarded: 'Of those, guarded',
  failed: 'Failed',
  timed_out: 'Timed out',
  unverified: 'Unverified',
  protocol_failures: 'Unusable replies',
  system_failures: 'System failures',
  task_faults: 'On broken tasks',
};

/** @type {Record<string, (result: Message, run: Message) => Child>} */
const VIEWS = {
  EvalResult: ({ metrics }) => notices(metrics),
  FixResult: fixView,
  ProjectResult: projectView,
  ReviewResult: (result, run) => [findings(result), projectView(result.project, run)],
  ScoreSummary: (summary, run) => [
    facts(
      Object.entries(COUNTS).map(([name, label]) => summary[name] > 0 && [label, number(summary[name])]),
      'figures',
    ),
    metricTable('Metrics', [summary], () => 'Estimate and interval'),
    bullets(summary.notes.map((/** @type {string} */ note) => prose(sentence(note)))),
    summary.passed < summary.samples && failedSamples(run),
  ],
  VerificationRecord: ({ evidence, artifact }) => [
    bullets(evidence.reasons),
    observationTable(evidence.observations),
    artifact?.text && listing('The artifact', artifact.text, 'text'),
  ],
};

/** @param {Message} run @returns {Child} */
export function resultView(run) {
  const { result } = run;
  const raw = () =>
    h(
      'div.card',
      disclosure('The result as recorded', () => recordView('the result', result)),
    );
  return result && [answer(run), VIEWS[typeOf(result)]?.(result, run) ?? raw()];
}
