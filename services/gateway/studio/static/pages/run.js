// /runs/ID: one run's evidence, timeline and audit.
import { auditPanel } from '../evidence/audit.js';
import { ContestView } from '../evidence/contest-view.js';
import { CONTESTS } from '../evidence/contest.js';
import { Follower, getRun } from '../evidence/follower.js';
import { runHead, usageFacts } from '../evidence/run-head.js';
import { resultView } from '../evidence/results.js';
import { timelineEntry } from '../evidence/timeline.js';
import { idInPath, pageOf } from '../lib/address.js';
import { get, path, withQuery } from '../lib/api.js';
import { fill, h, region } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { isLive } from '../lib/watch.js';
import { action } from '../ui/buttons.js';
import { code, jsonListing } from '../ui/code.js';
import { disclosure, facts, section } from '../ui/layout.js';
import { prose } from '../ui/states.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

const EVENT_PAGE = 50;

/** @param {Message} run @returns {HTMLElement} */
function head(run) {
  const link = (/** @type {string} */ href, /** @type {string} */ label) => h('a.button', { href }, label);
  return runHead(
    run,
    ['/runs', 'Runs'],
    run.kind === 'ask' && link(withQuery('/interactive', { run: run.id }), 'Ask again'),
    run.kind === 'eval' && [link(pageOf(run), 'Metrics'), link(withQuery('/runs', { parent: run.id }), 'Trials')],
    run.kind === 'search' && link(pageOf(run), 'Candidates'),
  );
}

/** @param {Message} run @returns {Child} */
function about(run) {
  const model = run.spec?.settings?.model?.model;
  return facts([
    ...usageFacts(run),
    model && ['Model', model],
    ['Events', number(run.event_count)],
    ['Version', run.version],
    ['Id', h('span.hash', run.id)],
  ]);
}

/** @param {Message} run @returns {HTMLElement} what the run was given */
function inputs({ spec }) {
  const text = spec?.question || spec?.task?.spec || spec?.problem?.prompt;
  const starter = spec?.task?.starter;
  const statement = () => [text && h('p.as-written', prose(text.trim())), starter && code(starter.trim())];
  return h(
    'div.card.divided',
    (text || starter) && disclosure(spec.question ? 'The question' : 'The task', statement),
    disclosure('Frozen settings', () => jsonListing('Settings', spec)),
  );
}

/** Reads a long record a page at a time. @param {Message} run @param {HTMLElement} timeline @returns {Promise<Child>} */
async function pageThrough(run, timeline) {
  let after = 0;
  async function read() {
    const { events, next_after_seq: next } = await get(path`/v1/runs/${run.id}/events`, {
      after_seq: after,
      page_size: EVENT_PAGE,
    });
    const entries = events.map((/** @type {Message} */ event) => timelineEntry(event, run.created_at));
    timeline.append(...entries);
    if (after) entries[0]?.querySelector('summary').focus();
    after = events.at(-1)?.seq ?? after;
    more.hidden = !next && events.at(-1)?.status?.state === 'RUN_STATE_COMPLETED';
  }
  const more = action('Show more steps', read, { style: 'small' });
  await read();
  return h('p', more);
}

/** @param {HTMLElement} main */
export async function show(main) {
  const run = await getRun(idInPath());
  const contest = CONTESTS.includes(run.kind) ? new ContestView(run) : null;
  const timeline = h('ol.card.divided.timeline', { id: 'timeline' });
  const more = !contest && (await pageThrough(run, timeline));
  const [top, figures, result] = [region(head), region(about), region(resultView)];
  const audit = region((/** @type {boolean} */ live) =>
    live ? h('p.muted', 'A run is audited once it has stopped.') : auditPanel(run, contest !== null),
  );

  /** @type {(now: Message, events: Message[]) => void} */
  const update = (now, events) => {
    top.show(now);
    figures.show(now);
    audit.show(isLive(now));
    if (!contest) return result.show(now);
    contest.update(now, events);
    for (const event of events) timeline.append(timelineEntry(event, run.created_at));
  };
  const follower = new Follower(run, update, contest ? undefined : []);

  const evidence = [
    follower.element,
    contest?.all ?? result.element,
    section('Timeline', 'Every prompt, reply, execution and decision', timeline, more),
    section('Inputs', null, inputs(run)),
  ];
  const panel = (/** @type {string} */ title, /** @type {HTMLElement} */ body) =>
    h('section.card.padded.stack', { id: title.toLowerCase() }, h('h2', title), body);
  fill(
    main,
    top.element,
    h(
      'div.split.side-last',
      h('div.flow', evidence),
      h('div.side.panels', panel('Facts', figures.element), panel('Audit', audit.element)),
    ),
  );
}
