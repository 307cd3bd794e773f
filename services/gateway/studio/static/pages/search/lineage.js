// The lineage tree. Only the rows in view are in the page, so its size does not matter.
import { fill, h } from '../../lib/dom.js';
import { word } from '../../lib/format.js';
import { checkbox } from '../../ui/forms.js';
import { section } from '../../ui/layout.js';
import { punch } from '../../ui/marks.js';
import { markOf } from './search.js';

/** @import {Message} from '../../lib/api.js' */
/** @import {Search} from './search.js' */

/**
 * @typedef {object} Row
 * @property {Message} candidate
 * @property {number} lane how far it is indented
 * @property {number} generation 1 for a draft
 * @property {'root' | 'heir' | 'branch'} joint how it is joined to its parent
 * @property {boolean} fertile it has children
 */

/** As in the style sheet. */
const ROW_PX = 32;
const ROWS_DRAWN = 60;
const PAGE_ROWS = 12;

/**
 * Orders a tree as a commit graph is drawn: one child carries its parent's line on, and the others
 * branch off before it. That child leads to the best or has the most descendants, so the indent
 * grows with the logarithm of the size, however long the chains are.
 * @param {Message[]} candidates parents before their children
 * @param {Set<string>} trunk
 * @returns {Row[]}
 */
function arrange(candidates, trunk) {
  const children = Map.groupBy(candidates, (candidate) => candidate.parent_id);
  const sizes = new Map(candidates.map(({ id }) => [id, 1]));
  for (const { id, parent_id: parent } of candidates.toReversed())
    sizes.set(parent, (sizes.get(parent) ?? 0) + (sizes.get(id) ?? 0));
  const weight = (/** @type {Message} */ { id }) => (trunk.has(id) ? Infinity : (sizes.get(id) ?? 0));

  const rows = [];
  /** @type {Omit<Row, 'fertile'>[]} */
  const waiting = (children.get('') ?? [])
    .toReversed()
    .map((candidate) => ({ candidate, lane: 0, generation: 1, joint: 'root' }));
  for (let row; (row = waiting.pop());) {
    const own = children.get(row.candidate.id) ?? [];
    rows.push({ ...row, fertile: own.length > 0 });
    if (!own.length) continue;
    const heir = own.reduce((a, b) => (weight(b) >= weight(a) ? b : a));
    const generation = row.generation + 1;
    waiting.push({ candidate: heir, lane: row.lane, generation, joint: 'heir' });
    for (const candidate of own.toReversed())
      if (candidate !== heir) waiting.push({ candidate, lane: row.lane + 1, generation, joint: 'branch' });
  }
  return rows;
}

export class Lineage {
  /** @type {Row[]} */
  #rows = [];
  /** @type {Search | null} */
  #search = null;
  #selected = '';
  #pruned = false;
  #onPick;
  #sheet = h('div.lineage-sheet', { role: 'none' });
  #tree = h(
    'div.card.lineage',
    { role: 'tree', id: 'lineage', tabindex: 0, 'aria-label': 'Candidates by descent' },
    this.#sheet,
  );

  /** @param {(id: string) => void} onPick */
  constructor(onPick) {
    this.#onPick = onPick;
    this.#tree.addEventListener('scroll', () => this.#draw());
    this.#tree.addEventListener('keydown', (/** @type {KeyboardEvent} */ event) => this.#move(event));
    // One listener for all rows, since a row may be drawn again between the press and the click.
    this.#sheet.addEventListener('click', (/** @type {MouseEvent} */ event) => {
      const row = this.#rows[Math.floor((event.clientY - this.#sheet.getBoundingClientRect().top) / ROW_PX)];
      if (row) onPick(row.candidate.id);
    });
    const onchange = (/** @type {any} */ event) => {
      this.#pruned = event.target.checked;
      if (this.#search) this.show(this.#search);
    };
    this.element = section('Lineage', checkbox('Only what led to the best', { onchange }), this.#tree);
  }

  /** @param {Search} search */
  show(search) {
    const { best_id: best, frontier } = search.result;
    const kept = search.ancestry([best, ...frontier]);
    this.#search = search;
    this.#rows = arrange(
      search.candidates.filter(({ id }) => !this.#pruned || !best || kept.has(id)),
      search.ancestry([best]),
    );
    this.#sheet.style.height = `${this.#rows.length * ROW_PX}px`;
    this.#draw();
  }

  /** @param {string} id */
  select(id) {
    if (id === this.#selected) return;
    this.#selected = id;
    this.reveal();
  }

  /** Scrolls the selected row into view. */
  reveal() {
    const [tree, top] = [this.#tree, this.#position() * ROW_PX];
    if (top >= 0)
      tree.scrollTop = Math.max(Math.min(tree.scrollTop, top - ROW_PX), top + 3 * ROW_PX - tree.clientHeight);
    this.#draw();
  }

  #position() {
    return this.#rows.findIndex(({ candidate }) => candidate.id === this.#selected);
  }

  /** @param {KeyboardEvent} event */
  #move(event) {
    const [rows, at] = [this.#rows, this.#position()];
    const parent = rows.findIndex(({ candidate }) => candidate.id === rows[at]?.candidate.parent_id);
    const to = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      ArrowLeft: parent < 0 ? at : parent,
      ArrowRight: rows[at]?.fertile ? at + 1 : at,
      PageDown: at + PAGE_ROWS,
      PageUp: at - PAGE_ROWS,
      Home: 0,
      End: rows.length,
    }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.#onPick(rows[Math.min(Math.max(to, 0), rows.length - 1)].candidate.id);
  }

  #draw() {
    const from = Math.max(Math.floor(this.#tree.scrollTop / ROW_PX) - ROWS_DRAWN / 3, 0);
    const indexes = [...this.#rows.keys()].slice(from, from + ROWS_DRAWN);
    const at = this.#position();
    // The selected row stays in the page, for screen readers.
    if (at >= 0 && !indexes.includes(at)) indexes.push(at);
    fill(
      this.#sheet,
      indexes.map((index) => this.#row(index)),
    );
    if (at >= 0) this.#tree.setAttribute('aria-activedescendant', `node-${this.#selected}`);
    else this.#tree.removeAttribute('aria-activedescendant');
  }

  /** @param {number} index @returns {HTMLElement} */
  #row(index) {
    const { candidate, lane, generation, joint, fertile } = this.#rows[index];
    const { id, move, notes, verdict } = candidate;
    const { best_id: best, frontier } = this.#search?.result ?? {};
    const style = { top: `${index * ROW_PX}px`, '--lane': lane };
    return h(
      `div.node.${joint}${fertile ? '.fertile' : ''}`,
      { role: 'treeitem', id: `node-${id}`, 'aria-level': generation, 'aria-selected': id === this.#selected, style },
      h('span.rails'),
      punch(markOf(candidate)),
      h('span.mono', id),
      id === best ? h('span.tag', 'best') : frontier.includes(id) && h('span.tag', 'frontier'),
      h('span.node-notes', [word(move, 'SEARCH_MOVE'), notes].filter(Boolean).join(': ')),
      verdict === 'VERDICT_ACCEPTED' && h('b', this.#search?.scoreOf(candidate)),
    );
  }
}
