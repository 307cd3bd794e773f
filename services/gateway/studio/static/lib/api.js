// Calls the public REST API.
import { refusalInWords } from './wording.js';

/**
 * A message of the API as JSON. The protos, and the page at /docs, give its fields.
 * @typedef {Record<string, any>} Message
 */

/** @typedef {Record<string, string | number | boolean | string[] | null | undefined>} Query */

const UNREACHABLE = 'The server can’t be reached. Check that `assay serve` is running.';

export class ApiError extends Error {
  /** @param {string} message @param {number} status the HTTP status, or 0 where no reply came */
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  /** Whether the same request may work a little later. */
  get passing() {
    return this.status === 0 || this.status === 429 || this.status >= 502;
  }
}

/**
 * A template tag that escapes what it puts into a path.
 * @param {TemplateStringsArray} parts
 * @param {...(string | number)} values
 * @returns {string}
 */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** @param {string} route @param {Query} query empty values are left out @returns {string} */
export function withQuery(route, query) {
  const search = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat()) if (value) search.append(name, String(value));
  }
  return search.size ? `${route}?${search}` : route;
}

/** @param {string} url @param {RequestInit} [init] @returns {Promise<Response>} a reply that is a success */
export async function request(url, init) {
  const reply = await fetch(url, init).catch(() => {
    throw new ApiError(UNREACHABLE, 0);
  });
  if (reply.ok) return reply;
  if (reply.status === 401 && location.pathname !== '/signin') {
    location.assign(withQuery('/signin', { next: location.pathname + location.search }));
  }
  // A proxy's error is not JSON.
  const body = await reply.json().catch(() => null);
  throw new ApiError(
    refusalInWords(body?.message ?? '') || `The server answered with status ${reply.status}.`,
    reply.status,
  );
}

/** @param {Response} reply @returns {Promise<Message>} */
function json(reply) {
  return reply.json().catch(() => {
    throw new ApiError('The server’s reply was cut off.', 0);
  });
}

/** @param {string} route @param {Query} [query] @returns {Promise<Message>} */
export async function get(route, query = {}) {
  return json(await request(withQuery(route, query)));
}

/** @param {string} route @param {Message} [body] @returns {Promise<Message>} */
export async function post(route, body = {}) {
  // Half of a surrogate pair, as a careless cut can leave, is not UTF-8.
  const text = JSON.stringify(body, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value));
  return json(await request(route, { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: text }));
}

/** The second click of a double click comes well within this time. */
const SAME_GESTURE_MS = 1_500;
/** @type {Map<string, Promise<Message>>} */
const started = new Map();

/**
 * Posts a request that starts work. The same request, while that one is under way or just after, shares its reply.
 * @param {string} route
 * @param {Message} [body]
 * @returns {Promise<Message>}
 */
export function postOnce(route, body = {}) {
  const key = JSON.stringify([route, body]);
  const known = started.get(key);
  if (known) return known;
  const reply = post(route, body);
  const forget = () => started.delete(key);
  started.set(key, reply);
  reply.then(() => setTimeout(forget, SAME_GESTURE_MS), forget);
  return reply;
}

/** @param {Message | null | undefined} any @returns {string} the short name of the message in an Any */
export function typeOf(any) {
  return any?.['@type']?.split('.').pop() ?? '';
}
