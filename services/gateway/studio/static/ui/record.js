// Shows any message of the API as labelled values, for those that have no view of their own.
import { h } from '../lib/dom.js';
import { capital, number, prettyJson } from '../lib/format.js';
import { enumsInWords, fieldInWords } from '../lib/wording.js';
import { copyButton } from './buttons.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

const MAX_ITEMS = 200;

/** @param {any} value @returns {boolean} */
function isSet(value) {
  if (value && typeof value === 'object') return Object.values(value).some(isSet);
  return Boolean(value) && !/^[A-Z_]+_UNSPECIFIED$/.test(value);
}

/** @param {any} value @returns {Child} */
function shown(value) {
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value === 'number') return number(value);
  if (typeof value === 'string') return h('span.as-written', /^[A-Z_]+$/.test(value) ? enumsInWords(value) : value);
  if (Array.isArray(value)) {
    const more = value.length > MAX_ITEMS && h('li.muted', `and ${number(value.length - MAX_ITEMS)} more`);
    return h(
      'ul',
      value.slice(0, MAX_ITEMS).map((item) => h('li', shown(item))),
      more,
    );
  }
  const fields = Object.entries(value ?? {}).filter(([name, item]) => name !== '@type' && isSet(item));
  return h(
    'dl.record',
    fields.map(([name, item]) => h('div', h('dt', capital(fieldInWords(name))), h('dd', shown(item)))),
  );
}

/** @param {string} what such as "the settings" @param {Message} message @returns {Child} */
export function recordView(what, message) {
  return [shown(message), h('p', copyButton(prettyJson(message), `${what} as JSON`))];
}
