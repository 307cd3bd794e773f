// The results of runs that have no candidates to compare: scores, artifacts, experiments and searches.
import { typeOf } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { number, sentence } from '../lib/format.js';
import { jsonListing, listing } from '../ui/code.js';
import { bullets, disclosure, facts } from '../ui/layout.js';
import { answer } from './answer.js';
import { observationTable } from './execution.js';
import { metricTable } from './metrics.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

const COUNTS = {
  samples: 'Samples',
  passed: 'Passed',
  failed: 'Failed',
  timed_out: 'Timed out',
  unverified: 'Unverified',
  protocol_failures: 'Unusable replies',
  system_failures: 'System failures',
};

/** @type {Record<string, (result: Message) => Child>} */
const VIEWS = {
  ScoreSummary: (summary) => [
    facts(
      Object.entries(COUNTS).map(([name, label]) => summary[name] > 0 && [label, number(summary[name])]),
      'figures',
    ),
    metricTable('Metrics', [summary], () => 'Estimate and interval'),
    bullets(summary.notes.map(sentence)),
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
      disclosure('The result as recorded', () => jsonListing('Result', result)),
    );
  return result && [answer(run), VIEWS[typeOf(result)]?.(result) ?? raw()];
}
