// A card for each candidate, with how far it has come.
import { h } from '../lib/dom.js';
import { duration, sentence, tokens, word } from '../lib/format.js';
import { icon } from '../ui/icons.js';
import { SELECTED, UNUSABLE, VERDICTS, hallmark, mark, punch } from '../ui/marks.js';
import { suiteTitle, testedExecutions } from './suites.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

/** @param {{attempts: Message[], selected: string, live: boolean}} state @returns {HTMLElement} */
export function lanes({ attempts, selected, live }) {
  const lane = (/** @type {Message} */ attempt) =>
    h(
      attempt.id === selected ? 'li.lane.selected' : 'li.lane',
      h('div.lane-head', h('span.mono', attempt.id), attempt.id === selected && hallmark(SELECTED)),
      standing(attempt, live),
      attempt.usage && h('p.lane-foot', `${tokens(attempt.usage)} tokens · ${duration(attempt.usage.seconds)}`),
    );
  return h('ul.lanes', attempts.map(lane));
}

/** @param {Message} attempt @param {boolean} live @returns {Child} */
function standing(attempt, live) {
  if (attempt.failure) return [h('p', hallmark(UNUSABLE)), h('p.muted', sentence(attempt.failure.message))];
  const executions = testedExecutions(attempt);
  if (executions.length) return executions.map(score);
  if (!live) return h('p.muted', attempt.candidate ? 'Written, and not tested' : 'Not written');
  return h('p.lane-step', icon('spinner'), attempt.candidate ? 'Written. Tests are next' : 'The model is writing');
}

/** @param {Message} execution @returns {HTMLElement} */
function score({ suite, tests, cause, builtin_exception: exception, assurance }) {
  // Pooled checks may contradict each other, so missing some of them is no rejection.
  const partly = suite.name === 'generated' && tests.passed > 0 && tests.passed < tests.total;
  const verdict = partly
    ? mark('idle', 'approx', 'Some passed')
    : (VERDICTS[tests.verdict] ?? VERDICTS.VERDICT_UNVERIFIED);
  const why =
    (cause !== 'CAUSE_WRONG_ANSWER' && (exception || word(cause, 'CAUSE'))) || (assurance === 'guarded' && assurance);
  return h(
    'p.lane-score',
    punch(verdict),
    h('span', suiteTitle(suite.name), why && h('small', why)),
    h('b', `${tests.passed}/${tests.total}`),
  );
}
