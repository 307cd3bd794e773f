// What the suites are called, and which of them have results to show.

/** @import {Message} from '../lib/api.js' */

/** In the order in which they are shown. @type {Record<string, string>} */
const TITLES = {
  tests: 'Your tests',
  examples: 'Visible examples',
  generated: 'Model’s checks',
  base: 'Original hidden tests',
  hidden: 'Hidden tests',
};

/** @param {string} name @returns {string} */
export function suiteTitle(name) {
  if (name === 'inputs' || name === 'texts') return 'Answers to compare';
  if (name.startsWith('probes')) return 'Probes';
  if (name.startsWith('reproducer')) return 'Reproducers';
  return Object.hasOwn(TITLES, name) ? TITLES[name] : name;
}

/** @param {Message} attempt @returns {Message[]} its executions, but for those that only show its answers */
export function testedExecutions(attempt) {
  return attempt.executions
    .filter((/** @type {Message} */ e) => e.tests && !['inputs', 'texts'].includes(e.suite.name))
    .sort(bySuite);
}

/** @param {Message} a an execution @param {Message} b @returns {number} */
export function bySuite(a, b) {
  const rank = (/** @type {Message} */ e) => Object.keys(TITLES).indexOf(e.suite.name) + 1 || 3.5;
  return rank(a) - rank(b);
}
