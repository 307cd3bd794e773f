// Keeps a page up to date with one run, says where the run stands, and offers cancel and resume.
import { get, path, post } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { isLive, watchRun } from '../lib/watch.js';
import { action } from '../ui/buttons.js';
import { hallmark, runMark } from '../ui/marks.js';
import { failure, prose } from '../ui/states.js';

/** @import {Message} from '../lib/api.js' */

/** @type {Record<string, string>} */
const REMARKS = {
  RUN_STATE_QUEUED: 'Waiting for a worker.',
  RUN_STATE_RUNNING: 'It goes on if you reload or leave this page.',
  RUN_STATE_CANCELLED: 'What had been done is kept on record.',
};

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
  }

  stop() {
    this.#ended.abort();
  }

  async #watch() {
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
        failure(error, () => this.#watch()),
      );
    }
  }

  /** @param {Message} run @param {Message[]} [events] */
  #change(run, events = []) {
    this.#run = run;
    this.#draw();
    this.#onChange(run, events);
  }

  async #cancel() {
    const { run } = await post(path`/v1/runs/${this.#run.id}/cancel`);
    if (!isLive(this.#run)) this.#change(run);
  }

  async #resume() {
    const { run } = await post(path`/v1/runs/${this.#run.id}/resume`);
    this.#change(run);
    this.#watch();
  }

  #draw() {
    const run = this.#run;
    const shown = `${run.state} ${run.message} ${this.#connected}`;
    if (shown === this.#shown) return;
    this.#shown = shown;
    if (run.state === 'RUN_STATE_COMPLETED')
      return fill(this.element, h('span.visually-hidden', `Completed: ${run.message}`));

    const mark = runMark(run);
    const resumable = run.state === 'RUN_STATE_FAILED' || run.state === 'RUN_STATE_PAUSED';
    const remark = this.#connected
      ? (REMARKS[run.state] ?? sentence(run.message))
      : 'The connection was lost. Reconnecting…';
    const blameless =
      run.state === 'RUN_STATE_FAILED' &&
      h('p.muted', 'This counts against no candidate. Mend the cause, and resume: no finished step is repeated.');
    const buttons = [
      resumable && action('Resume', () => this.#resume(), { style: 'small', icon: 'play' }),
      run.state !== 'RUN_STATE_CANCELLED' && action('Cancel run', () => this.#cancel(), { style: 'small' }),
    ];
    fill(
      this.element,
      h(
        `div.run-state.${mark.tone}`,
        hallmark(mark),
        h('div', h('p', prose(remark)), blameless),
        h('div.cluster', buttons),
      ),
    );
  }
}
