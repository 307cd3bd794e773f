// What happened when one candidate ran.
import { h } from '../lib/dom.js';
import { duration, number, observed, sentence, word } from '../lib/format.js';
import { code, inlineCode, listing } from '../ui/code.js';
import { facts, table } from '../ui/layout.js';
import { GUARDED, OUTCOMES, VERDICTS, hallmark, punch } from '../ui/marks.js';
import { notice, prose } from '../ui/states.js';
import { suiteTitle } from './suites.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

/** @param {Message} execution @returns {string} the outcome in a few words */
export function executionSummary({ suite, tests, cause }) {
  const counts = tests && `${tests.passed} of ${tests.total} passed`;
  return `${suiteTitle(suite?.name ?? '')}: ${[counts, word(cause, 'CAUSE')].filter(Boolean).join(', ') || 'ran'}`;
}

/** @param {Message | undefined} test a `TestDetail` @returns {string} its id, with its file and line where the id does not say them */
export function testPlace(test) {
  const place = test?.line > 0 ? `${test?.file}:${test?.line}` : '';
  return [...new Set([test?.id, place])].filter(Boolean).join(', at ');
}

/** @param {Message} test a `TestDetail` @returns {Child} */
export function testValues({ expected, actual, message }) {
  const value = (/** @type {string} */ text) => text && h('code.snippet', text);
  return facts(
    [
      ['Expected', value(expected)],
      ['Actual', value(actual)],
      ['Message', value(message)],
    ],
    'values',
  );
}

/** @param {Message[]} observations @returns {Child} */
export function observationTable(observations) {
  const rows = observations.map((each) => [
    h('span.mono', each.name),
    observed(each),
    h('span.muted', each.provenance),
  ]);
  return rows.length > 0 && table('Observations', ['Observation', 'Value', 'How it was established'], rows);
}

/** @param {Message} execution @returns {string[]} what lowers the trust in its verdict, or was blocked */
export function warningsOf({ same_cell: sameCell, caveats, safety_events: events, task_fault: fault }) {
  const shared =
    sameCell && !caveats.length ? ['Tests and code shared a cell, so the code could influence this verdict.'] : [];
  const blocked = events.map(
    (/** @type {Message} */ { kind, detail }) => `Safety event (${kind})${detail && `: ${detail}`}`,
  );
  return [...(fault ? [`The task is broken: ${fault}`] : []), ...shared, ...caveats, ...blocked];
}

/** @param {Message} execution @returns {HTMLElement} */
export function executionView(execution) {
  const { detail, isolation, tests } = execution;
  const failing = (detail?.tests ?? []).filter((/** @type {Message} */ test) => test.outcome !== 'P');
  const test = (/** @type {Message} */ each) =>
    h(
      'li',
      punch(OUTCOMES[each.outcome] ?? OUTCOMES['-']),
      h('div', inlineCode(each.input || each.name), h('p.place', testPlace(each)), testValues(each)),
    );
  return h(
    'div.stack',
    VERDICTS[tests?.verdict] &&
      h(
        'p.cluster',
        hallmark(VERDICTS[tests.verdict]),
        execution.assurance === 'guarded' && hallmark(GUARDED),
        executionSummary(execution),
      ),
    warningsOf(execution).map((warning) => notice('open', h('p', prose(sentence(warning))))),
    detail?.message && !failing.length && code(detail.message, 'text'),
    failing.length > 0 && h('ul.failures', failing.map(test)),
    !detail &&
      execution.suite?.visibility === 'VISIBILITY_PRIVATE' &&
      execution.cause !== 'CAUSE_UNSPECIFIED' &&
      h('p.muted', 'The detail of a private suite is shown only to the operator and to whoever supplied it.'),
    observationTable(execution.observations),
    detail?.stdout && listing('stdout', detail.stdout, 'text'),
    detail?.stderr && listing('stderr', detail.stderr, 'text'),
    detail?.truncated && h('p.muted', 'The record keeps only part of this detail.'),
    facts(
      [
        ['CPU', duration(execution.cpu_seconds)],
        ['Elapsed', duration(execution.wall_seconds)],
        execution.peak_memory_kib > 0 && ['Memory', `${number(Math.round(execution.peak_memory_kib / 1024))} MiB`],
        isolation && ['Sandbox', `${isolation.backend}, ${isolation.limiter}`],
        isolation && ['Runtime', isolation.runtime],
      ],
      'inline',
    ),
  );
}
