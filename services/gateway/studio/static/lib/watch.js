// Follows a run's record as it grows, through dropped connections and restarts of the server.
import { ApiError, path, request, withQuery } from './api.js';

/** @import {Message} from './api.js' */

/** A connection can die without a word, so a silent one is opened again. That repeats no event. */
const SILENCE_MS = 30_000;
const FIRST_RETRY_MS = 300;
const LAST_RETRY_MS = 5_000;
/** The gRPC codes for cancelled, deadline exceeded, resource exhausted and unavailable. */
const PASSING_CODES = [1, 4, 8, 14];

/**
 * @typedef {object} Watcher
 * @property {AbortSignal} signal ends the watch
 * @property {number} [after] the last event that is known already
 * @property {string[]} [types] only events with these payloads
 * @property {(events: Message[]) => void} onEvents
 * @property {(connected: boolean) => void} onConnection
 */

/** @param {Message} run @returns {boolean} */
export function isLive(run) {
  return run.state === 'RUN_STATE_QUEUED' || run.state === 'RUN_STATE_RUNNING';
}

/**
 * @param {string} id
 * @param {Watcher} watcher
 * @returns {Promise<Message | null>} the run once it has stopped, or null if the signal came first
 */
export async function watchRun(id, { signal, after = 0, types, onEvents, onConnection }) {
  let delay = FIRST_RETRY_MS;
  while (!signal.aborted) {
    await whenVisible();
    const attempt = new AbortController();
    const hangUp = () => attempt.abort();
    // A browser keeps only six connections to a host, so hidden tabs give theirs up.
    document.addEventListener('visibilitychange', hangUp, { signal: attempt.signal });
    let silence = setTimeout(hangUp, SILENCE_MS);
    // The reply's head comes only with the first event, so a call that is not refused counts as connected.
    const patience = setTimeout(onConnection, LAST_RETRY_MS / 5, true);
    try {
      const url = withQuery(path`/v1/runs/${id}/watch`, { after_seq: after, types });
      const reply = await request(url, { signal: AbortSignal.any([signal, attempt.signal]) });
      for await (const lines of batches(reply)) {
        clearTimeout(silence);
        silence = setTimeout(hangUp, SILENCE_MS);
        const events = lines.flatMap((line) => line.result?.event ?? []);
        if (events.length) {
          [after, delay] = [events.at(-1).seq, FIRST_RETRY_MS];
          onConnection(true);
          onEvents(events);
        }
        const { result, error } = lines.at(-1) ?? {};
        if (error) throw new ApiError(error.message, PASSING_CODES.includes(error.code) ? 503 : 500);
        if (result?.run) {
          onConnection(true);
          return result.run;
        }
      }
      throw new ApiError('The stream ended early.', 0);
    } catch (error) {
      clearTimeout(patience);
      if (!(error instanceof ApiError && error.passing)) throw error;
      if (attempt.signal.aborted || signal.aborted) continue;
      onConnection(false);
      await pause(delay);
      delay = Math.min(delay * 2, LAST_RETRY_MS);
    } finally {
      clearTimeout(patience);
      clearTimeout(silence);
      hangUp();
    }
  }
  return null;
}

/** @param {Response} reply @returns {AsyncGenerator<Message[]>} the whole lines of each piece that arrives */
async function* batches(reply) {
  const reader = /** @type {ReadableStream} */ (reply.body).pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (;;) {
    const { done, value } = await reader.read().catch(() => ({ done: true, value: '' }));
    if (done) return;
    const lines = /** @type {string} */ (value).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield lines.filter(Boolean).map((line) => JSON.parse(line));
  }
}

/** @returns {Promise<unknown>} */
export async function whenVisible() {
  return document.hidden && new Promise((done) => document.addEventListener('visibilitychange', done, { once: true }));
}

/** @param {number} milliseconds @returns {Promise<void>} */
export function pause(milliseconds) {
  return new Promise((done) => setTimeout(done, milliseconds));
}
