// What a page shows while it loads, when it has nothing, and when something has gone wrong.
import { fill, h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { icon } from './icons.js';

/** @import {Child} from '../lib/dom.js' */

/** @param {string} text one of Assay's own messages @returns {Child} the text, with `this` set as code */
export function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? h('code', part) : part));
}

/** @param {string} [label] @returns {HTMLElement} */
export function loading(label = 'Loading') {
  return h('p.loading', { role: 'status' }, icon('spinner'), `${label}…`);
}

/** @param {string} title @param {...Child} advice @returns {HTMLElement} */
export function empty(title, ...advice) {
  return h('div.empty', h('p.empty-title', title), advice);
}

/** @param {'info' | 'open' | 'fail'} tone @param {...Child} content @returns {HTMLElement} */
export function notice(tone, ...content) {
  return h(`div.notice.${tone}`, content);
}

/** @param {unknown} error @returns {string} */
export function messageOf(error) {
  return sentence(error instanceof Error ? error.message : String(error));
}

/** @param {unknown} error @param {() => void} [retry] @returns {HTMLElement} */
export function failure(error, retry) {
  const again = retry && h('button.button.small', { type: 'button', onclick: retry }, 'Try again');
  return h('div.notice.fail', { role: 'alert' }, h('p', prose(messageOf(error))), again);
}

/** The latest load of each element, so that a slow reply can't overwrite a newer one. */
const latest = new WeakMap();

/**
 * Fills an element with what `build` gives, or with its error and a way to try again. What the
 * element holds stays, dimmed, until then.
 * @param {HTMLElement} host
 * @param {() => Promise<Child>} build
 * @param {string} [label]
 * @returns {HTMLElement} the host
 */
export function load(host, build, label) {
  if (!host.firstChild) fill(host, loading(label));
  host.ariaBusy = 'true';
  const content = build().catch((error) => failure(error, () => load(host, build, label)));
  latest.set(host, content);
  content.then((children) => {
    if (latest.get(host) !== content) return;
    host.ariaBusy = null;
    fill(host, children);
  });
  return host;
}

/** Shows a passing message, which screen readers announce. @param {string} text @param {number} [seconds] */
export function toast(text, seconds = 3) {
  const message = h('p.toast', prose(text));
  document.getElementById('toasts')?.replaceChildren(message);
  setTimeout(() => message.remove(), seconds * 1000);
}
