// The evidence of a run in which candidates meet tests, as it grows.
import { h, region } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { isLive } from '../lib/watch.js';
import { section } from '../ui/layout.js';
import { notice, prose } from '../ui/states.js';
import { answer } from './answer.js';
import { Contest } from './contest.js';
import { decisionList } from './decisions.js';
import { disagreements } from './disagreements.js';
import { warningsOf } from './execution.js';
import { findings } from './findings.js';
import { lanes } from './lanes.js';
import { Matrix } from './matrix.js';
import { repairs, sources } from './sources.js';
import { testedExecutions } from './suites.js';

/** @import {Message} from '../lib/api.js' */

/** @returns {HTMLElement} */
export function scriptedNotice() {
  return notice(
    'info',
    h('p', h('b', 'Scripted replies. '), 'No model wrote them. The tests, the sandbox and the verdicts are real.'),
  );
}

/** Its parts are elements that a page may place as it likes; `all` has them in the usual order. */
export class ContestView {
  #contest;
  #matrix = new Matrix();
  #scripted = region((/** @type {boolean} */ scripted) => scripted && scriptedNotice());
  #answer = region((/** @type {Message | null} */ run) => run && answer(run));
  #warnings = region((/** @type {string[]} */ all) => all.map((text) => notice('open', h('p', prose(text)))));
  #findings = region((/** @type {Message | null} */ result) => result && findings(result));
  #lanes = region(lanes);
  #tests = region(
    (/** @type {boolean} */ any) =>
      any && section('Tests', 'Open a test to see what each candidate did', this.#matrix.element),
  );
  #decisions = region(decisionList);
  #repairs = region(repairs);
  #sources = region(sources);
  #disagreements;

  /** @param {Message} run @param {import('./disagreements.js').OnChoice} [onChoice] */
  constructor(run, onChoice) {
    this.#contest = new Contest(run);
    this.#disagreements = region((/** @type {Message | null} */ done) => disagreements(done, onChoice));
    this.scripted = this.#scripted.element;
    this.outcome = [this.#answer.element, this.#warnings.element];
    this.candidates = this.#lanes.element;
    this.evidence = [this.#tests, this.#decisions, this.#repairs, this.#sources].map((part) => part.element);
    this.all = [
      this.scripted,
      this.outcome,
      this.#disagreements.element,
      this.#findings.element,
      run.kind !== 'check' && section('Candidates', null, this.candidates),
      this.evidence,
    ];
  }

  /** @param {Message} run @param {Message[]} events those that are new */
  update(run, events) {
    const contest = this.#contest;
    for (const event of events) contest.add(event);
    if (run.result) contest.settle(run.result);
    const { attempts, decisions } = contest;
    const best = run.result?.selected_id ?? decisions.findLast(({ key }) => /select|keep/.test(key))?.selected_id;
    const selected = attempts.length > 1 ? best : '';
    const tested = attempts.filter((attempt) => testedExecutions(attempt).length);
    const written = attempts.map(({ id, candidate, reply, hypothesis, supported }) => {
      const { code, files, parent_ids: parents } = candidate ?? {};
      return {
        id,
        hypothesis,
        supported,
        reply: !candidate && reply,
        candidate: candidate && { code, files, parent_ids: parents },
      };
    });
    const warnings = attempts.flatMap(({ id, executions }) =>
      executions
        .flatMap(warningsOf)
        // The answer has its own caveats under it.
        .filter((/** @type {string} */ text) => !run.caveats?.includes(text))
        .map((/** @type {string} */ text) => `${id}: ${sentence(text)}`),
    );

    this.#scripted.show(contest.scripted);
    this.#answer.show(run.result ? run : null);
    this.#warnings.show([...new Set(warnings)]);
    this.#disagreements.show(run.result ? run : null);
    this.#findings.show(run.result?.findings ? run.result : null);
    this.#lanes.show({ attempts, selected, live: isLive(run) });
    this.#tests.show(tested.length > 0);
    this.#matrix.show({ attempts: tested, selected, sources: contest.sources });
    this.#decisions.show(decisions);
    this.#repairs.show(written);
    this.#sources.show(written);
  }
}
