// Keeps a page up to date with one run, says where the run stands, and offers its controls.
import { get, path, post } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { isLive, pause, watchRun, whenVisible } from '../lib/watch.js';
import { hallmark, runMark } from '../ui/marks.js';
import { failure, prose } from '../ui/states.js';
import { controls } from './controls.js';

/** @import {Message} from '../lib/api.js' */

/** @type {Record<string, string>} */
const REMARKS = {
  RUN_STATE_QUEUED: 'Waiting for a worker.',
  RUN_STATE_RUNNING: 'It goes on if you reload or leave this page.',
  RUN_STATE_CANCELLED: 'What had been done is kept on record.',
};

/** How often a page looks whether a stopped run was resumed or cancelled elsewhere. */
const LOOK_MS = 4_000;
/** The end of a message that gives the commands for which the page has buttons. */
const COMMANDS = / (Nothing is lost: |Mend that and )continue with `assay resume.*/s;

/** @param {string} id or number @returns {Promise<Message>} */
export async function getRun(id) {
  return (await get(path`/v1/runs/${id}`)).run;
}

export class Follower {
  /** The state of a run that has not completed. It is empty once the run has. */
  element = h('div.region', { role: 'status' });
  #run;
  #after;
  #types;
  #onChange;
  #connected = true;
  #ended = new AbortController();
  #shown = '';
  #watching = false;

  /**
   * @param {Message} run
   * @param {(run: Message, events: Message[]) => void} onChange called at once, and then for every change
   * @param {string[]} [types] for a long record: only events from now on, with these payloads
   */
  constructor(run, onChange, types) {
    this.#run = run;
    this.#onChange = onChange;
    this.#after = types ? run.event_count : 0;
    this.#types = types && ['RunBegan', ...types].map((type) => `assay.orchestrator.v1.${type}`);
    this.#change(run);
    if (!types || isLive(run)) this.#watch();
    this.#lookWhileStopped();
  }

  stop() {
    this.#ended.abort();
  }

  async #lookWhileStopped() {
    while (!this.#ended.signal.aborted && !['RUN_STATE_COMPLETED', 'RUN_STATE_CANCELLED'].includes(this.#run.state)) {
      await pause(LOOK_MS);
      await whenVisible();
      // A look that fails is made again.
      const now = this.#watching || this.#ended.signal.aborted ? null : await getRun(this.#run.id).catch(() => null);
      if (now && now.event_count > this.#run.event_count) this.#follow(now);
    }
  }

  /** Takes up a run that has changed since it stopped. @param {Message} run */
  #follow(run) {
    if (this.#watching || this.#ended.signal.aborted) return;
    if (isLive(run)) this.#change(run);
    this.#watch();
  }

  async #watch() {
    this.#watching = true;
    try {
      const stopped = await watchRun(this.#run.id, {
        signal: this.#ended.signal,
        after: this.#after,
        types: this.#types,
        onEvents: (events) => {
          this.#after = events.at(-1)?.seq;
          // Only the stream's last message says that the run has stopped, since it alone has the result.
          const began = this.#run.state === 'RUN_STATE_QUEUED' && events.at(-1)?.seq > this.#run.event_count;
          this.#change(began ? { ...this.#run, state: 'RUN_STATE_RUNNING' } : this.#run, events);
        },
        onConnection: (connected) => {
          this.#connected = connected;
          this.#draw();
        },
      });
      if (stopped) this.#change(stopped);
    } catch (error) {
      this.#shown = '';
      fill(
        this.element,
        failure(error, () => this.#follow(this.#run)),
      );
    } finally {
      this.#watching = false;
    }
  }

  /** @param {Message} run @param {Message[]} [events] */
  #change(run, events = []) {
    this.#run = run;
    this.#draw();
    this.#onChange(run, events);
  }

  /** @type {import('./controls.js').Send} */
  #send = async (command, body) => this.#follow((await post(path`/v1/runs/${this.#run.id}/${command}`, body)).run);

  #draw() {
    const run = this.#run;
    const shown = `${run.state} ${run.message} ${run.event_count} ${this.#connected}`;
    if (shown === this.#shown) return;
    this.#shown = shown;
    if (run.state === 'RUN_STATE_COMPLETED')
      return fill(this.element, h('span.visually-hidden', `Completed: ${run.message}`));

    const mark = runMark(run);
    const remark = this.#connected
      ? (REMARKS[run.state] ?? sentence(run.message.replace(COMMANDS, '')))
      : 'The connection was lost. Reconnecting…';
    const next = run.resumable ? 'Mend the cause, and resume: no finished step is repeated.' : '';
    const blameless = run.state === 'RUN_STATE_FAILED' && h('p.muted', `This counts against no candidate. ${next}`);
    fill(
      this.element,
      h(
        `div.run-state.${mark.tone}`,
        hallmark(mark),
        h('div', h('p', prose(remark)), blameless),
        controls(run, this.#send),
      ),
    );
  }
}
