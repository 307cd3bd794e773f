// One candidate of a search: its standing, its code and its evidence.
import { executionView } from '../../evidence/execution.js';
import { get, path } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { capital, word } from '../../lib/format.js';
import { diff, listing } from '../../ui/code.js';
import { bullets, disclosure } from '../../ui/layout.js';
import { hallmark } from '../../ui/marks.js';
import { load } from '../../ui/states.js';
import { markOf, measured } from './search.js';

/** @import {Message} from '../../lib/api.js' */
/** @import {Child} from '../../lib/dom.js' */
/** @import {Search} from './search.js' */

/** @type {Record<string, string>} */
const RELATIONS = {
  RELATION_BETTER: 'Better than',
  RELATION_WORSE: 'Worse than',
  RELATION_EQUAL: 'Equal to',
  RELATION_INCOMPARABLE: 'Incomparable with',
};

/** @param {Search} search @param {string} id @param {(id: string) => void} onPick @returns {Promise<Child>} */
export async function candidateView(search, id, onPick) {
  const read = (/** @type {string} */ which) => get(path`/v1/searches/${search.id}/candidates/${which}`);
  const { candidate, code, execution, record } = await read(id);
  const parent = candidate.parent_id;
  const comparison = (/** @type {Message} */ { relation, other_id: other, reasons }) =>
    `${RELATIONS[relation]} ${other}: ${reasons.join('; ')}`;
  const origin = [
    capital(word(candidate.move, 'SEARCH_MOVE')),
    parent && [
      ', from ',
      h('button.link', { type: 'button', 'data-key': 'parent', onclick: () => onPick(parent) }, parent),
    ],
  ];
  const change = async (/** @type {string} */ from) => diff(`${from} → ${id}`, (await read(from)).code, code);
  const start = search.get(candidate.family)?.move === 'SEARCH_MOVE_START' && candidate.family;
  const artifact = record?.artifact?.text;
  const extras = [
    code &&
      start &&
      ![id, parent].includes(start) &&
      disclosure(`What changed from the start, ${start}`, () => load(h('div'), () => change(start))),
    artifact &&
      artifact !== code &&
      disclosure('The artifact', () => listing(search.spec.problem.contract.path, artifact, 'text')),
  ].filter(Boolean);
  const { same_as: sameAs, repeated, model } = candidate;
  const remarks = [
    sameAs && `The same program as ${sameAs}, so it was not run`,
    repeated && `Measured again: ${measured(repeated.values)}`,
    repeated?.reason && capital(repeated.reason),
    model && `Written by ${model}`,
  ].filter(Boolean);
  return [
    h(
      'div.card.padded.stack',
      h('div.cluster', h('h3.mono', id), hallmark(markOf(candidate)), h('span.muted', origin)),
      candidate.notes && h('p.as-written', candidate.notes),
      bullets([...candidate.reasons, ...candidate.comparisons.map(comparison), ...remarks]),
    ),
    code && parent && (await change(parent)),
    code && listing(`Code of ${id}`, code),
    extras.length > 0 && h('div.card.divided', extras),
    execution && executionView(execution),
  ];
}
