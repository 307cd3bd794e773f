// The shapes that pages are made of.
import { fill, h } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { icon } from './icons.js';

/** @import {Child} from '../lib/dom.js' */
/** @typedef {[string, Child] | false | '' | null | undefined} Fact a name and a value, or nothing */

/** @param {string} title @param {Child} lead @returns {HTMLElement} */
export function pageHead(title, lead) {
  return h('header.page-head', h('h1', title), h('p.lead', lead));
}

/** @param {string} title @param {Child} aside a remark or controls beside the title @param {...Child} content @returns {HTMLElement} */
export function section(title, aside, ...content) {
  return h('section.section', h('div.section-head', h('h2', title), aside && h('div.section-aside', aside)), content);
}

/** @param {Fact[]} pairs @param {string} [style] `rows`, or `figures` for large ones side by side @returns {HTMLElement} */
export function facts(pairs, style = 'rows') {
  return h(
    `dl.${style}`,
    pairs.map((pair) => pair && pair[1] !== '' && h('div', h('dt', pair[0]), h('dd', pair[1]))),
  );
}

/** @param {Child[]} items @returns {Child} */
export function bullets(items) {
  return (
    items.length > 0 &&
    h(
      'ul.bullets',
      items.map((item) => h('li', item)),
    )
  );
}

/** @param {string} label @param {...Child} content @returns {HTMLElement} a box that scrolls, by keyboard too */
export function scroller(label, ...content) {
  return h('div.scroller', { tabindex: 0, role: 'group', 'aria-label': label }, content);
}

/** @param {string} label @param {Child[]} columns @param {Child[][]} rows each led by its heading @returns {HTMLElement} */
export function table(label, columns, rows) {
  const head = h(
    'tr',
    columns.map((column) => h('th', { scope: 'col' }, column)),
  );
  const body = rows.map(([first, ...rest]) =>
    h(
      'tr',
      h('th', { scope: 'row' }, first),
      rest.map((cell) => h('td', cell)),
    ),
  );
  return h('div.card', scroller(label, h('table.table', h('thead', head), h('tbody', body))));
}

/** @param {Child} summary @param {() => Child} build called when it is first opened @returns {HTMLDetailsElement} */
export function disclosure(summary, build) {
  const details = h('details.disclosure', h('summary', icon('chevron'), summary));
  details.addEventListener('toggle', () => details.append(h('div.disclosed', build())), { once: true });
  return details;
}

/** @param {{page: number, size: number}} place @param {number} total @param {(page: number) => void} turn @returns {Child} nothing for one page */
export function pager({ page, size }, total, turn) {
  /** @param {string} label @param {number} to */
  const button = (label, to) => {
    const beyond = to < 0 || to * size >= total;
    return h(
      'button.button.small',
      { type: 'button', onclick: () => beyond || turn(to), 'aria-disabled': beyond, 'data-key': label },
      label,
    );
  };
  const range = h(
    'span',
    `${number(page * size + 1)}–${number(Math.min((page + 1) * size, total))} of ${number(total)}`,
  );
  return total > size && h('div.pager', range, button('Previous', page - 1), button('Next', page + 1));
}

/**
 * Shows a long list a page at a time.
 * @template T
 * @param {T[]} items
 * @param {{page: number, size: number}} place the caller keeps it, so that it lasts through updates
 * @param {(items: T[]) => Child} build
 * @returns {HTMLElement}
 */
export function paged(items, place, build) {
  const host = h('div.stack');
  function draw() {
    place.page = Math.min(place.page, Math.max(Math.ceil(items.length / place.size) - 1, 0));
    const turn = (/** @type {number} */ page) => {
      place.page = page;
      draw();
    };
    fill(
      host,
      build(items.slice(place.page * place.size, (place.page + 1) * place.size)),
      pager(place, items.length, turn),
    );
  }
  draw();
  return host;
}

/** @param {number} done @param {number} total @param {string} noun @returns {HTMLElement} */
export function progress(done, total, noun) {
  const label = `${number(done)} of ${number(total)} ${noun}`;
  return h('div.progress', h('progress', { value: done, max: total || 1, 'aria-label': label }), h('span', label));
}
