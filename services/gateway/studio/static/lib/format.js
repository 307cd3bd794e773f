// Puts the API's values into words.

/** @import {Message} from './api.js' */

export const NONE = '–';

/** @param {string} text @returns {string} */
export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {string} text @returns {string} the text with a capital, unless it opens with a name from code */
export function sentence(text) {
  return /^[a-z]+[ ,:]/.test(text) ? capital(text) : text;
}

/** @param {string} value an enum's value @param {string} prefix such as `CAUSE` @returns {string} */
export function word(value, prefix) {
  const rest = value.slice(prefix.length + 1);
  return rest === 'UNSPECIFIED' ? '' : rest.toLowerCase().replaceAll('_', ' ');
}

/** @param {number | string} value NaN and the infinities arrive as strings @returns {string} */
export function number(value) {
  if (typeof value === 'string') return value;
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-5)) return value.toExponential(3);
  return value.toLocaleString('en', size >= 1e5 ? { maximumFractionDigits: 1 } : { maximumSignificantDigits: 7 });
}

/** @param {number} count @param {string} noun @returns {string} */
export function plural(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {number} share @returns {string} */
export function percent(share) {
  return `${(share * 100).toFixed(1)}%`;
}

/** @param {number} seconds @returns {string} */
export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

/** @param {number} usd @returns {string} */
export function money(usd) {
  return `$${usd.toLocaleString('en', usd >= 1 ? { maximumFractionDigits: 2, minimumFractionDigits: 2 } : { maximumSignificantDigits: 3 })}`;
}

/** @param {Message | null | undefined} usage @returns {number} */
export function tokenCount(usage) {
  return (usage?.prompt_tokens ?? 0) + (usage?.completion_tokens ?? 0);
}

/** @param {Message | null | undefined} usage @returns {string} */
export function tokens(usage) {
  return `${usage?.tokens_estimated ? '≈ ' : ''}${number(tokenCount(usage))}`;
}

/** @param {Message} run @returns {string} what its model calls cost, or nothing where that is not worth a word */
export function cost({ usage, cost_unknown: unknown }) {
  if (unknown) return 'Unknown';
  return usage?.cost_usd > 0 ? money(usage.cost_usd) : '';
}

/** @param {string} timestamp @returns {string} */
export function date(timestamp) {
  return new Date(timestamp).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}

/** @param {string} timestamp @returns {string} */
export function ago(timestamp) {
  const minutes = Math.floor((Date.now() - Date.parse(timestamp)) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return new Date(timestamp).toLocaleDateString(undefined, { dateStyle: 'medium' });
}

/** @param {Message | undefined} observation @returns {string} */
export function observed(observation) {
  if (observation?.number !== undefined) return number(observation.number);
  if (observation?.flag !== undefined) return observation.flag ? 'yes' : 'no';
  if (observation?.tests) return `${observation.tests.passed} of ${observation.tests.total}`;
  return observation?.text ?? (observation ? 'withheld' : NONE);
}

/** @param {any} value @returns {string} indented JSON, without the fields that are unset */
export function prettyJson(value) {
  /** @type {(this: any, key: string, item: any) => any} */
  function setOnly(key, item) {
    const unset =
      item === null || item === '' || item?.length === 0 || (typeof item === 'string' && item.endsWith('_UNSPECIFIED'));
    return unset && key && !Array.isArray(this) ? undefined : item;
  }
  return JSON.stringify(value, setOnly, 2);
}
