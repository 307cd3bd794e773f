// Keeps a page's state in its address, so that a reload or a link returns to it.
import { path, withQuery } from './api.js';

/** @import {Message, Query} from './api.js' */

/** @param {string} name @returns {string} */
export function param(name) {
  return new URLSearchParams(location.search).get(name) ?? '';
}

/**
 * Changes some parameters. An empty value removes one.
 * @param {Query} changes
 * @param {'replaceState' | 'pushState'} [how]
 */
export function setParams(changes, how = 'replaceState') {
  const query = { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes };
  history[how](history.state, '', withQuery(location.pathname, query));
}

/** @returns {string} the id in an address such as /runs/ID */
export function idInPath() {
  return decodeURIComponent(location.pathname.split('/')[2]);
}

/** @param {Message} run @returns {string} the page that shows a run best */
export function pageOf(run) {
  if (run.kind === 'eval') return path`/evals/${run.id}`;
  if (run.kind === 'search') return path`/searches/${run.id}`;
  return path`/runs/${run.id}`;
}
