// A search as it stands, with look-ups by candidate.
import { number, observed } from '../../lib/format.js';
import { SYSTEM_FAILURE, UNUSABLE, VERDICTS, mark } from '../../ui/marks.js';

/** @import {Message} from '../../lib/api.js' */

const FEASIBLE = mark('pass', 'check', 'Feasible');

/** @param {Message} candidate @returns {import('../../ui/marks.js').Mark} */
export function markOf({ verdict, failure_kind: kind }) {
  if (kind === 'FAILURE_KIND_SYSTEM') return SYSTEM_FAILURE;
  if (kind === 'FAILURE_KIND_PROTOCOL') return UNUSABLE;
  return verdict === 'VERDICT_ACCEPTED' ? FEASIBLE : (VERDICTS[verdict] ?? VERDICTS.VERDICT_UNVERIFIED);
}

/** @param {Message} candidate @param {Message} objective @returns {Message | undefined} */
function observationOf({ observations }, objective) {
  return observations.find((/** @type {Message} */ { name }) => name === objective.observation);
}

/** @param {Message | undefined} candidate @param {Message} objective @returns {number} NaN unless it is feasible and the value may be seen */
export function valueOf(candidate, objective) {
  const observation = candidate?.verdict === 'VERDICT_ACCEPTED' ? observationOf(candidate, objective) : undefined;
  return observation?.tests
    ? observation.tests.passed / observation.tests.total
    : Number(observation?.number ?? observation?.flag);
}

/** @param {Message[]} values each a `MeasuredValue` @param {boolean} [signed] @returns {string} the means, with their 95% intervals */
export function measured(values, signed = false) {
  const one = (/** @type {Message} */ { mean, margin }) =>
    `${mean.name} ${signed && mean.number > 0 ? '+' : ''}${observed(mean)}${margin ? ` ± ${number(margin)}` : ''}`;
  return values.map(one).join(' · ');
}

export class Search {
  #byId;

  /** @param {Message} summary a `GetSearchResponse` */
  constructor({ run, spec, candidates, elapsed_seconds: seconds, result }) {
    this.id = run.id;
    this.spec = spec;
    this.result = result;
    /** @type {Message[]} */
    this.candidates = candidates;
    /** @type {number[]} */
    this.seconds = seconds;
    /** @type {Message[]} */
    this.objectives = spec.problem.judge.objectives;
    this.#byId = new Map(this.candidates.map((candidate) => [candidate.id, candidate]));
  }

  /** @param {string} id @returns {Message | undefined} */
  get(id) {
    return this.#byId.get(id);
  }

  /** @param {Message} candidate @param {boolean} [named] @returns {string} its value on each objective */
  scoreOf(candidate, named = false) {
    return this.objectives
      .map((objective) => `${named ? `${objective.observation} ` : ''}${observed(observationOf(candidate, objective))}`)
      .join(' · ');
  }

  /** @param {string[]} ids @returns {Set<string>} those candidates and all that they descend from */
  ancestry(ids) {
    const all = new Set(ids.filter(Boolean));
    for (const id of all) all.add(this.get(id)?.parent_id || id);
    return all;
  }
}
