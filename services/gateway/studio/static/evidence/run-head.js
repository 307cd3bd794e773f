// The top of a page about one run, and the figures of what it used.
import { path, request } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { save } from '../lib/download.js';
import { NONE, capital, cost, date, duration, number, tokens } from '../lib/format.js';
import { session } from '../lib/session.js';
import { isLive } from '../lib/watch.js';
import { action } from '../ui/buttons.js';
import { hallmark, runMark } from '../ui/marks.js';
import { toast } from '../ui/states.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */
/** @import {Fact} from '../ui/layout.js' */

export const WITHHELD =
  'Your export leaves out private tests. `assay audit` takes hidden tests from its own copy of the data set, which `--dataset` supplies where it has none. For other private tests, ask their owner or the operator for a whole export.';

/** @param {Message} run */
async function download(run) {
  const reply = await request(path`/v1/runs/${run.id}/export.zip`);
  save(`assay-run-${run.number}.zip`, await reply.blob());
  if (run.withheld) toast(WITHHELD, 15);
}

/** @param {Message} run @param {[string, string]} list the address and name of the page that lists it @param {...Child} links @returns {HTMLElement} */
export function runHead(run, [href, name], ...links) {
  // A title stays in the browser's history after a sign-out.
  document.title = [!session?.keys_required && run.subject, `Run ${run.number}`, 'Assay'].filter(Boolean).join(' · ');
  const parent = run.parent_id && [h('a', { href: path`/runs/${run.parent_id}` }, 'Parent run'), ' / '];
  return h(
    'header.page-head.with-actions',
    h(
      'div',
      h('p.crumbs', h('a', { href }, name), ' / ', parent, `Run ${run.number}`),
      h(run.subject.length > 60 ? 'h1.long' : 'h1', run.subject || `Run ${run.number}`),
      h('p.cluster.muted', hallmark(runMark(run)), `${capital(run.kind)} · ${date(run.created_at)}`),
    ),
    h(
      'div.cluster',
      links,
      action('Export', () => download(run), { icon: 'download' }),
    ),
  );
}

/** @param {Message} run @returns {Fact[]} known once the run has stopped */
export function usageFacts(run) {
  const { usage, seconds } = run;
  const known = !isLive(run);
  return [
    ['Tokens', known ? tokens(usage) : NONE],
    ['Model calls', known ? number(usage?.calls ?? 0) : NONE],
    ['Time', known ? duration(seconds) : NONE],
    known && ['Estimated cost', cost(run)],
  ];
}
