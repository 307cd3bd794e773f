// The candidates' code: repairs as differences, and every attempt in full.
import { h } from '../lib/dom.js';
import { decoded } from '../lib/download.js';
import { plural } from '../lib/format.js';
import { diff, listing } from '../ui/code.js';
import { linesOf } from '../ui/highlight.js';
import { disclosure, section } from '../ui/layout.js';
import { hallmark, mark } from '../ui/marks.js';
import { load } from '../ui/states.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

const SOURCE_FILE = /\.(?:py|[cm]?js|ts|go|cc?|h|[ch]pp|java|rs)$/;

/** @param {Message[]} attempts @returns {Child} */
export function repairs(attempts) {
  const changes = attempts.flatMap(({ id, candidate, hypothesis, supported }) => {
    const parent = attempts.find((other) => other.id === candidate?.parent_ids[0]);
    if (!parent?.candidate) return [];
    return h(
      'div.stack',
      hypothesis && h('p.cluster', supported && hallmark(mark('pass', 'check', 'Supported by its probe')), hypothesis),
      diff(`${parent.id} → ${id}`, parent.candidate.code, candidate.code),
    );
  });
  const revised = attempts.some(({ id }) => id.startsWith('revision'));
  return changes.length > 0 && section(revised ? 'Revision' : 'Repairs', null, changes);
}

/** @param {Message[]} attempts @returns {Child} */
export function sources(attempts) {
  const entries = attempts.flatMap(({ id, candidate, reply }) => {
    /** @type {(name: string, remark: string, build: () => Child) => HTMLElement} */
    const entry = (name, remark, build) => disclosure([h('span.mono', name), h('span.muted', remark)], build);
    if (candidate?.code)
      return entry(id, plural(linesOf(candidate.code).length, 'line'), () => listing(id, candidate.code));
    if (!candidate)
      return reply ? entry(id, 'a reply with no usable code', () => listing('the reply', reply, 'text')) : [];
    return (candidate.files ?? []).map((/** @type {Message} */ { path, content }) =>
      entry(path, '', () =>
        load(h('div'), async () =>
          listing(path, await decoded(content).text(), SOURCE_FILE.test(path) ? 'source' : 'text'),
        ),
      ),
    );
  });
  return entries.length > 0 && section('Code', null, h('div.card.divided', entries));
}
