// Who is signed in, and the drafts that this tab keeps for them.
//
// Drafts hold private tests. They are never put in the browser's history, which no page can clear, but in
// the tab's storage, under a stamp that no longer fits after a sign-out in any tab or under another key.
import { get, post, withQuery } from './api.js';

/** @import {Message} from './api.js' */

const SIGNED_OUT = 'signed-out';
const DRAFTS = 'drafts';
const MAX_DRAFTS = 40;

/** A page that can't reach the server says so itself. @type {Message | null} */
export const session = document.body.dataset.page === 'signin' ? null : await get('/session').catch(() => null);

/** @template T @param {() => T} use @returns {T | undefined} nothing where storage is blocked or full */
function tryStorage(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

const lastSignOut = () => tryStorage(() => localStorage.getItem(SIGNED_OUT)) ?? '';
const stamp = { caller: session?.caller ?? '', signOut: lastSignOut() };
const stored = tryStorage(() => JSON.parse(sessionStorage.getItem(DRAFTS) ?? 'null'));
const outlived = stored?.signOut !== stamp.signOut || (session !== null && stored.caller !== stamp.caller);
if (outlived) tryStorage(() => sessionStorage.removeItem(DRAFTS));
/** The oldest first. @type {Map<string, Message>} */
const drafts = new Map(outlived || !session ? [] : stored.drafts);

/** @param {string} name @returns {Message | undefined} */
export function readDraft(name) {
  return drafts.get(name);
}

/** @param {string} name @param {Message | null} values null removes the draft */
export function writeDraft(name, values) {
  drafts.delete(name);
  if (values) drafts.set(name, values);
  if (session && lastSignOut() === stamp.signOut)
    tryStorage(() =>
      sessionStorage.setItem(DRAFTS, JSON.stringify({ ...stamp, drafts: [...drafts].slice(-MAX_DRAFTS) })),
    );
}

/** @param {string} [next] where signing in again leads */
function leave(next) {
  tryStorage(() => sessionStorage.removeItem(DRAFTS));
  document.body.replaceChildren();
  location.replace(withQuery('/signin', { next }));
}

export async function signOut() {
  await post('/signout');
  tryStorage(() => localStorage.setItem(SIGNED_OUT, String(Date.now())));
  leave();
}

if (session?.keys_required) {
  addEventListener('storage', ({ key }) => key === SIGNED_OUT && leave(location.pathname + location.search));
  // The back/forward cache would show a page again without asking the server whether it still may.
  addEventListener('pagehide', ({ persisted }) => persisted && document.body.replaceChildren());
  addEventListener('pageshow', ({ persisted }) => persisted && location.reload());
}
