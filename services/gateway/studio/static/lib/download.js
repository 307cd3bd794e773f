// Files: as the API holds them, and handed to the browser to save.
import { h } from './dom.js';

/** @param {string} name @param {Blob} content */
export function save(name, content) {
  const href = URL.createObjectURL(content);
  h('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {string} base64 a `bytes` field @returns {Blob} */
export function decoded(base64) {
  return new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]);
}

/** @param {Blob} content @returns {Promise<string>} the value of a `bytes` field */
export async function encoded(content) {
  return btoa(Array.from(new Uint8Array(await content.arrayBuffer()), (byte) => String.fromCharCode(byte)).join(''));
}
