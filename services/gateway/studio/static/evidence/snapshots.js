// Follows a long run through the summary that the server makes of it.
import { ApiError } from '../lib/api.js';
import { pause, whenVisible } from '../lib/watch.js';
import { messageOf, toast } from '../ui/states.js';
import { Follower } from './follower.js';

/** @import {Message} from '../lib/api.js' */

const LEAST_REST_MS = 700;
/** The page rests this many times as long as a refresh took, so that a large run can't keep it or the server busy. */
const REST_FACTOR = 5;

/**
 * @param {Message} first a summary, with its `run`
 * @param {string} type the event after which the summary has changed
 * @param {() => Promise<Message>} read
 * @param {(summary: Message) => void} show
 * @returns {HTMLElement} the run's state and controls
 */
export function followSnapshots(first, type, read, show) {
  let [stale, refreshing] = [false, false];

  async function refresh() {
    refreshing = true;
    while (stale) {
      stale = false;
      await whenVisible();
      const start = performance.now();
      try {
        show(await read());
      } catch (error) {
        if (error instanceof ApiError && error.passing) stale = true;
        else toast(messageOf(error), 10);
      }
      await pause(Math.max(LEAST_REST_MS, REST_FACTOR * (performance.now() - start)));
    }
    refreshing = false;
  }

  show(first);
  /** @type {(run: Message, events: Message[]) => void} */
  const onChange = (run, events) => {
    stale ||= run !== first.run || events.length > 0;
    if (!refreshing) refresh();
  };
  return new Follower(first.run, onChange, [type]).element;
}
