// Works out, from a run's events, what has become of each candidate so far.
import { typeOf } from '../lib/api.js';

/** @import {Message} from '../lib/api.js' */

const ATTEMPT_ID = /^(candidate|repair|revision)-\d/;
const PHASES = ['kept', 'candidate', 'repair', 'revision'];

/** The kinds of run in which candidates meet tests. Their records are short enough to read whole. */
export const CONTESTS = ['ask', 'baseline', 'verified', 'reviewed', 'review', 'check'];

/** @param {string} id @returns {number} */
const phaseOf = (id) => PHASES.indexOf(id.split('-')[0]);

export class Contest {
  /** In the shape of the API's `Attempt`. @type {Map<string, Message>} */
  #attempts = new Map();
  /** The Judge's decisions between candidates. @type {Message[]} */
  decisions = [];
  /** The source of each test, by suite, where the record has it. @type {Record<string, string[]>} */
  sources = {};
  /** Some reply came from a script, not a model. */
  scripted = false;

  /** @param {Message} run */
  constructor(run) {
    // A review of a user's code lists whole files there, not tests.
    this.sources.examples = run.kind === 'review' ? [] : (run.spec?.task?.visible_tests ?? []);
    for (const [i, { code }] of (run.spec?.kept ?? []).entries())
      this.#attempt(`kept-${i}`).candidate = { code, parent_ids: [] };
    const drafts = run.kind === 'check' ? 0 : run.spec?.settings?.candidates || 1;
    for (let i = 0; i < drafts; i++) this.#attempt(`candidate-${i}`);
  }

  /** @returns {Message[]} drafts first, and then repairs, each in their order */
  get attempts() {
    return [...this.#attempts.values()].sort(
      (a, b) => phaseOf(a.id) - phaseOf(b.id) || a.id.localeCompare(b.id, 'en', { numeric: true }),
    );
  }

  /** @param {Message} event */
  add({ key, payload }) {
    const type = typeOf(payload);
    if (type === 'ModelCall') this.#addReply(key.split('/')[0], payload.response);
    if (type === 'Verification') this.#addExecutions(payload.request?.candidates ?? [], payload.executions);
    if (type === 'Judgement' && /(^select|\/keep|\/weigh|\/accept)$/.test(key))
      this.decisions.push({ key, ...payload.response });
  }

  /** Takes what only the end of a run tells. @param {Message} result */
  settle(result) {
    if (result.checks) this.sources.generated = result.checks;
    if (result.execution) this.#addExecutions([], [result.execution]);
    if (result.attempts)
      this.#attempts = new Map(result.attempts.map((/** @type {Message} */ each) => [each.id, { ...each }]));
  }

  /** @param {string} id @returns {Message} */
  #attempt(id) {
    const attempt = this.#attempts.get(id) ?? { id, executions: [] };
    this.#attempts.set(id, attempt);
    return attempt;
  }

  /** @param {string} id @param {Message} response */
  #addReply(id, { answer, failure, reply, usage, answering_model: model }) {
    this.scripted ||= /^scripted\b/.test(model);
    if (id === 'tests') this.sources.generated = answer?.tests ?? [];
    if (!ATTEMPT_ID.test(id)) return;
    if (answer?.hypotheses.length) {
      this.#attempts.delete(id);
      for (const [i, { cause, fix }] of answer.hypotheses.entries()) {
        Object.assign(this.#attempt(`${id}.${i}`), { hypothesis: cause, candidate: { code: fix, parent_ids: [] } });
      }
      return;
    }
    const candidate = answer?.code ? { code: answer.code, parent_ids: [] } : null;
    Object.assign(this.#attempt(id), { candidate, failure, reply, usage });
  }

  /** @param {Message[]} candidates @param {Message[]} executions */
  #addExecutions(candidates, executions) {
    for (const candidate of candidates) this.#attempt(candidate.id || 'candidate').candidate = candidate;
    for (const execution of executions) {
      const attempt = this.#attempt(execution.candidate_id || 'candidate');
      attempt.executions = [
        ...attempt.executions.filter((/** @type {Message} */ e) => e.suite.name !== execution.suite.name),
        execution,
      ];
    }
  }
}
