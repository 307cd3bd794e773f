// A form that sends one request to this server, and shows the reply as it arrives.
import { withQuery } from '../../lib/api.js';
import { fill, h } from '../../lib/dom.js';
import { save } from '../../lib/download.js';
import { duration } from '../../lib/format.js';
import { session } from '../../lib/session.js';
import { action, copyText } from '../../ui/buttons.js';
import { code } from '../../ui/code.js';
import { codeArea, field, form, select } from '../../ui/forms.js';
import { OUTCOMES, hallmark } from '../../ui/marks.js';
import { prose } from '../../ui/states.js';
import { exampleFor } from './examples.js';

/** @import {Message, Query} from '../../lib/api.js' */

const MAX_SHOWN = 200_000;

/** @param {Message} parameter @returns {HTMLInputElement | HTMLSelectElement} */
function controlFor({ name, type, enum: values, required }) {
  const options = type === 'boolean' ? ['true', 'false'] : values;
  if (options)
    return select([['', 'Unset'], ...options.map((/** @type {string} */ value) => [value, value])], '', { name });
  return h('input', {
    name,
    required,
    type: type === 'integer' ? 'number' : 'text',
    autocapitalize: 'off',
    placeholder: type === 'array' ? 'one, another' : null,
  });
}

/** @param {string} text @returns {HTMLElement} */
function replyBody(text) {
  try {
    return code(JSON.stringify(JSON.parse(text), null, 2), 'json');
  } catch {
    return code(text, 'text'); // A stream, or the start of a long reply.
  }
}

/** @param {string} url @param {RequestInit} init @param {HTMLElement} host */
async function send(url, init, host) {
  const stop = new AbortController();
  const start = performance.now();
  const [head, body] = [
    h(
      'p.cluster',
      action('Stop', () => stop.abort(), { style: 'small' }),
    ),
    h('div'),
  ];
  fill(host, head, body);
  let outcome = hallmark(OUTCOMES.S, 'Stopped');
  try {
    const reply = await fetch(url, { ...init, signal: stop.signal });
    if (reply.headers.get('Content-Type')?.includes('zip')) {
      const archive = await reply.blob();
      fill(
        body,
        action('Save the archive', () => save('export.zip', archive), { style: 'small', icon: 'download' }),
      );
    } else {
      const reader = /** @type {ReadableStream} */ (reply.body).pipeThrough(new TextDecoderStream()).getReader();
      let text = '';
      for (let piece; text.length < MAX_SHOWN && !(piece = await reader.read()).done;) {
        text += piece.value;
        fill(
          body,
          replyBody(text.slice(0, MAX_SHOWN)),
          text.length >= MAX_SHOWN && h('p.muted', 'Only the start of this reply is shown.'),
        );
      }
      await reader.cancel();
    }
    outcome = hallmark(OUTCOMES[reply.ok ? 'P' : 'F'], `${reply.status} ${reply.statusText}`);
  } catch (error) {
    if (!stop.signal.aborted) throw new Error('The server can’t be reached.', { cause: error });
  } finally {
    fill(head, outcome, h('span.muted', duration((performance.now() - start) / 1000)));
  }
}

/** @param {Message} operation @param {Message | undefined} blank a body to start from, where it takes one @returns {Promise<HTMLElement>} */
export async function trial({ method, route, parameters }, blank) {
  /** @type {Message[]} */
  const plain = parameters.filter((/** @type {Message} */ parameter) => parameter.in !== 'body');
  const controls = plain.map(controlFor);
  const ready = await exampleFor(route);
  const example = blank && JSON.stringify(ready.body ?? blank, null, 2);
  const body = example && codeArea({ rows: Math.min(example.split('\n').length + 1, 14) });
  if (body) body.value = example;
  const reply = h('div.stack.reply', { 'aria-live': 'polite' });

  function address() {
    let filled = route;
    /** @type {Query} */
    const query = {};
    plain.forEach(({ name, in: place, type }, i) => {
      const value = controls[i].value.trim();
      if (place === 'path') filled = filled.replace(`{${name}}`, encodeURIComponent(value) || name.toUpperCase());
      else query[name] = type === 'array' ? value.split(/\s*,\s*/) : value;
    });
    return withQuery(filled, query);
  }

  function curl() {
    const quote = (/** @type {string} */ text) => `'${text.replaceAll("'", `'\\''`)}'`;
    const sent = body ? ` -H 'Content-Type: application/json' -d ${quote(body.value)}` : '';
    // The page never holds the key, so the command takes it from the environment.
    const key = session?.keys_required ? ' -H "Authorization: Bearer $ASSAY_API_KEY"' : '';
    return copyText(
      `curl ${quote(location.origin + address())}${key}${sent}`,
      key ? 'the command. It takes your key from `ASSAY_API_KEY`' : 'the command',
    );
  }

  const submit = () =>
    send(
      address(),
      body ? { method, headers: { 'Content-Type': 'application/json' }, body: body.value } : { method },
      reply,
    );
  const fields = plain.map(({ name, description }, i) =>
    field(h('span.mono', name), controls[i], description && prose(description)),
  );
  const element = form('Send', submit, fields, body && field('Body', body, ready.hint));
  element.lastElementChild?.append(action('Copy as curl', curl, { icon: 'copy' }));
  return h('div.stack', h('h3', 'Try it'), element, reply);
}
