// A project's run: the tests that changed, and the diff. It serves checks, reviews of a change, and fixes.
import { h } from '../lib/dom.js';
import { save } from '../lib/download.js';
import { capital, number, sentence } from '../lib/format.js';
import { action } from '../ui/buttons.js';
import { listing } from '../ui/code.js';
import { bullets, disclosure, paged, section, table } from '../ui/layout.js';
import { SELECTED, UNUSABLE, VERDICTS, hallmark, mark } from '../ui/marks.js';
import { patch } from '../ui/patch.js';
import { empty, notice } from '../ui/states.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

const TESTS_PER_PAGE = 20;
const OUTCOMES = ['passed', 'failed', 'error', 'timed out', 'not run', 'skipped', 'xfailed', 'xpassed'];

/** The Judge's lists of tests, the gravest first. */
const CHANGES = {
  broken: mark('fail', 'cross', 'Broken'),
  unmet: mark('fail', 'cross', 'Must pass'),
  fixed: mark('pass', 'check', 'Fixed'),
  flaky: mark('open', 'question', 'Flaky'),
  claims: mark('info', 'approx', 'The patch’s own'),
  already_failing: mark('idle', 'dash', 'Already failing'),
};
const TEST_FILE = mark('open', 'alert', 'Tests or their settings');

/** @param {Message} execution a `ProjectExecution` @returns {string} such as "79 passed, 1 skipped" */
export function testCounts({ counts }) {
  const found = OUTCOMES.filter((outcome) => counts[outcome]);
  return found.map((outcome) => `${number(counts[outcome])} ${outcome}`).join(', ') || 'No test ran';
}

/** @param {Message} execution a `ProjectExecution` @returns {Child} why its tests failed */
export function testFailures({ failures, output }) {
  const entry = (/** @type {Message} */ { id, outcome, message }) =>
    disclosure(h('span.as-written', h('span.mono', id), ' ', h('span.muted', outcome)), () =>
      message ? listing('Message', message, 'text') : h('p.muted', 'It has no message that you may see.'),
    );
  return [
    failures.length > 0 && h('div.card.divided', failures.map(entry)),
    output && listing('What it printed last', output, 'text'),
  ];
}

/** @param {Message} judgement a `JudgePatchResponse` @returns {Child} */
function changedTests(judgement) {
  const tests = Object.entries(CHANGES).flatMap(([list, mark]) =>
    judgement[list].map((/** @type {Message} */ test) => ({ ...test, mark })),
  );
  const row = (/** @type {Message} */ { id, mark, on_base: before, with_patch: after }) => [
    h('span.mono.as-written', id),
    hallmark(mark),
    capital(before),
    capital(after),
  ];
  const page = (/** @type {Message[]} */ some) =>
    table('The tests that changed', ['Test', 'Is', 'On the base', 'With the patch'], some.map(row));
  return tests.length > 0 && paged(tests, { page: 0, size: TESTS_PER_PAGE }, page);
}

/** @param {Message} result a `ProjectResult` @returns {Child} */
function tests({ judgement, base, patched }) {
  const [counts, last] = [h('b', testCounts(base)), patched ?? base];
  return [
    h('p', patched ? ['On the base: ', counts, '. With the patch: ', h('b', testCounts(patched)), '.'] : counts),
    judgement?.tampering.length > 0 &&
      notice('fail', h('p', 'The guards saw tampering:'), bullets(judgement.tampering)),
    judgement && (changedTests(judgement) || (patched && empty('No test changed its outcome'))),
    last.failures.length > 0 && h('h3', patched ? 'Failures with the patch' : 'Failures'),
    testFailures(last),
  ];
}

/** @param {string} diff @param {string[]} testFiles @param {Child} [aside] @returns {Child} */
function diffSection(diff, testFiles, aside) {
  const remark = (/** @type {string} */ name) => testFiles.includes(name) && hallmark(TEST_FILE);
  return diff && section('The diff', aside, patch(diff, remark));
}

/** @param {Message} result a `ProjectResult` @param {Message} run @returns {Child} */
export function projectView(result, { spec }) {
  // The record keeps the first MiB of a diff.
  const isCut = new Blob([spec.patch?.diff ?? '']).size >= 2 ** 20;
  return [
    result.base && section('Tests', null, tests(result)),
    diffSection(spec.patch?.diff, result.patched?.changed_tests ?? [], isCut && 'Only its first MiB'),
  ];
}

/** @param {Message} attempt a `FixAttempt` @returns {Child} */
function attemptBody({ notes, failure, left_out: leftOut, same_as: sameAs, patch: changes, checked, reproduced }) {
  return [
    notes && h('p.as-written', notes),
    failure && notice('open', h('p.as-written', sentence(failure.message))),
    leftOut.length > 0 && notice('open', h('p', `Its changes to tests were left out: ${leftOut.join(', ')}`)),
    sameAs && h('p.muted', `It makes the same changes as ${sameAs}.`),
    changes?.diff && patch(changes.diff),
    checked?.base && tests(checked),
    reproduced?.base && [h('h3', 'The model’s test'), tests(reproduced)],
  ];
}

/** @param {Message} result a `FixResult` @param {Message} run @returns {Child} */
export function fixView(result, run) {
  const all = [...result.tests, ...result.attempts];
  const selected = all.find(({ id }) => id === result.selected_id);
  const entry = (/** @type {Message} */ attempt) => {
    const mark = attempt.failure ? UNUSABLE : VERDICTS[attempt.verdict];
    const summary = h(
      'span.cluster',
      h('b.mono', attempt.id),
      mark && hallmark(mark),
      attempt === selected && hallmark(SELECTED),
      attempt.parent_id && h('span.muted', `from ${attempt.parent_id}`),
    );
    return disclosure(summary, () => attemptBody(attempt));
  };
  const download = async () => save(`assay-run-${run.number}.patch`, new Blob([result.patch]));
  const own = selected?.checked ?? (result.base && { base: result.base });
  return [
    own && section('Tests', null, tests(own)),
    selected?.reproduced && section('The model’s test', 'It may itself be wrong', tests(selected.reproduced)),
    diffSection(result.patch, [], action('Download the patch', download, { icon: 'download', style: 'small' })),
    all.length > 0 && section('Attempts', null, h('div.card.divided', all.map(entry))),
  ];
}
