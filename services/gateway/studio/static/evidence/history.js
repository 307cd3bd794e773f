// A list of runs, newest first.
import { pageOf } from '../lib/address.js';
import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { ago, date, sentence } from '../lib/format.js';
import { isLive, pause, whenVisible } from '../lib/watch.js';
import { hallmark, runMark } from '../ui/marks.js';

/** @import {Message, Query} from '../lib/api.js' */

const REFRESH_MS = 2_000;

/** @param {Message} run @returns {HTMLElement} */
function row(run) {
  return h(
    'li',
    h(
      'a.run-row',
      { href: pageOf(run), 'data-key': run.id },
      h('span.run-number', `#${run.number}`),
      h('span.run-subject', h('b', run.subject || run.kind), h('span.muted', sentence(run.message))),
      h('span.run-kind', run.kind),
      h('span.run-mark', hallmark(runMark(run))),
      h('time', { datetime: run.created_at, title: date(run.created_at) }, ago(run.created_at)),
    ),
  );
}

/**
 * @param {Query} query a `ListRunsRequest`
 * @returns {Promise<{list: HTMLElement | null, next: string}>} no list where no run matches. While it is
 *   on the page and holds a run that has not stopped, it keeps itself up to date.
 */
export async function runList(query) {
  let { runs, next_page_token: next } = await get('/v1/runs', query);
  const list = h('ul.card.divided.runs', runs.map(row));

  async function keepFresh() {
    while (runs.some(isLive)) {
      await pause(REFRESH_MS);
      await whenVisible();
      if (!list.isConnected) return;
      // Rows stay where they are, so that paging skips nothing. A failed look is made again.
      const unfiltered = { ...query, states: null, verdict: null, page_size: 200 };
      const fresh = await get('/v1/runs', unfiltered).catch(() => ({ runs: [] }));
      runs = runs.map(
        (/** @type {Message} */ run) => fresh.runs.find((/** @type {Message} */ other) => other.id === run.id) ?? run,
      );
      fill(list, runs.map(row));
    }
  }

  keepFresh();
  return { list: runs.length ? list : null, next };
}
