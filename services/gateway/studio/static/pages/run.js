// /runs/ID: one run's evidence, timeline and audit.
import { auditPanel } from '../evidence/audit.js';
import { ContestView } from '../evidence/contest-view.js';
import { CONTESTS } from '../evidence/contest.js';
import { Follower, getRun } from '../evidence/follower.js';
import { WITHHELD, runHead, usageFacts } from '../evidence/run-head.js';
import { resultView } from '../evidence/results.js';
import { timelineEntry } from '../evidence/timeline.js';
import { idInPath, pageOf } from '../lib/address.js';
import { get, path, withQuery } from '../lib/api.js';
import { fill, h, region } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { isLive, pause, whenVisible } from '../lib/watch.js';
import { action } from '../ui/buttons.js';
import { code } from '../ui/code.js';
import { disclosure, facts, section } from '../ui/layout.js';
import { recordView } from '../ui/record.js';
import { prose } from '../ui/states.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

const EVENT_PAGE = 50;
const REFRESH_MS = 1_500;

/** @param {Message} run @returns {HTMLElement} */
function head(run) {
  const link = (/** @type {string} */ href, /** @type {string} */ label) => h('a.button', { href }, label);
  return runHead(
    run,
    ['/runs', 'Runs'],
    run.kind === 'ask' && link(withQuery('/interactive', { run: run.id }), 'Ask again'),
    run.kind === 'eval' && [link(pageOf(run), 'Metrics'), link(withQuery('/runs', { parent: run.id }), 'Trials')],
    run.kind === 'score' && run.result && link(withQuery('/compare', { run: run.id }), 'Compare'),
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
  const text = spec?.question || spec?.task?.spec || spec?.problem?.prompt || spec?.issue || spec?.spec;
  const starter = spec?.task?.starter;
  const statement = () => [text && h('p.as-written', prose(text.trim())), starter && code(starter.trim())];
  return h(
    'div.card.divided',
    (text || starter) && disclosure(spec.question ? 'The question' : 'The task', statement),
    disclosure('Frozen settings', () => recordView('the settings', spec)),
  );
}

/**
 * Reads a long record a page at a time. Once the reader has come to its end, new steps are added as they come.
 * @param {Message} run
 * @param {HTMLElement} timeline
 * @returns {Promise<{more: HTMLElement, follow: (run: Message) => Promise<void>}>}
 */
async function pageThrough(run, timeline) {
  let [after, latest, following] = [0, run, false];

  /** @returns {Promise<HTMLElement[]>} the entries that it added */
  async function read() {
    const { events, next_after_seq: next } = await get(path`/v1/runs/${run.id}/events`, {
      after_seq: after,
      page_size: EVENT_PAGE,
    });
    const entries = events
      .filter((/** @type {Message} */ { seq }) => seq > after)
      .map((/** @type {Message} */ event) => timelineEntry(event, run.created_at));
    timeline.append(...entries);
    after = Math.max(after, events.at(-1)?.seq ?? 0);
    more.hidden = !next;
    return entries;
  }

  /** @param {Message} now */
  async function follow(now) {
    latest = now;
    if (following) return;
    following = true;
    while (more.hidden && (isLive(latest) || after < latest.event_count)) {
      await whenVisible();
      await read().catch(() => {}); // The run's state says when the server is out of reach.
      await pause(REFRESH_MS);
    }
    following = false;
  }

  const showMore = async () => {
    (await read())[0]?.querySelector('summary')?.focus();
    follow(latest);
  };
  const more = h('p', action('Show more steps', showMore, { style: 'small' }));
  await read();
  return { more, follow };
}

/** @param {HTMLElement} main */
export async function show(main) {
  const run = await getRun(idInPath());
  const contest = CONTESTS.includes(run.kind) && !run.spec?.project ? new ContestView(run) : null;
  const timeline = h('ol.card.divided.timeline', { id: 'timeline' });
  const pages = contest ? null : await pageThrough(run, timeline);
  const [top, figures, result] = [region(head), region(about), region(resultView)];
  // An audit is of the record up to one event, and goes when that is no longer the last.
  const audit = region((/** @type {number} */ lastEvent) => [
    lastEvent ? auditPanel(run, contest !== null) : h('p.muted', 'A run is audited once it has stopped.'),
    run.withheld && h('p.hint', prose(WITHHELD)),
  ]);

  /** @type {(now: Message, events: Message[]) => void} */
  const update = (now, events) => {
    top.show(now);
    figures.show(now);
    audit.show(isLive(now) ? 0 : now.event_count);
    pages?.follow(now);
    if (!contest) return result.show(now);
    contest.update(now, events);
    for (const event of events) timeline.append(timelineEntry(event, run.created_at));
  };
  const follower = new Follower(run, update, contest ? undefined : []);

  const evidence = [
    follower.element,
    contest?.all ?? result.element,
    section('Timeline', 'Every prompt, reply, execution and decision', timeline, pages?.more),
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
