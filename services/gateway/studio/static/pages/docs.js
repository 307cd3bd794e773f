// /docs: the API reference, from the generated OpenAPI document.
import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { afterTyping, field } from '../ui/forms.js';
import { disclosure, pageHead } from '../ui/layout.js';
import { empty, load, prose } from '../ui/states.js';
import { Schemas } from './docs/schemas.js';
import { trial } from './docs/trial.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

/** @param {Message} document @returns {Message[]} each operation, with its `method` and `route` */
function operationsOf(document) {
  return Object.entries(document.paths).flatMap(([route, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      parameters: [],
      ...operation,
      route,
      method: method.toUpperCase(),
    })),
  );
}

/** @param {Message} operation @param {Schemas} schemas @returns {Child} */
function reference(operation, schemas) {
  const body = operation.parameters.find((/** @type {Message} */ parameter) => parameter.in === 'body');
  const reply = operation.responses['200'];
  const streams = reply.description.includes('streaming');
  return [
    operation.description && h('p', prose(operation.description)),
    h(
      'div.halves',
      load(h('div'), () => trial(operation, body && schemas.example(body.schema))),
      h(
        'div.stack',
        body && [h('h3', 'Request body'), schemas.fields(body.schema)],
        h('h3', streams ? 'Reply: one JSON object a line' : 'Reply'),
        schemas.fields(reply.schema),
      ),
    ),
  ];
}

/** @param {Message} operation @param {Schemas} schemas @returns {HTMLDetailsElement} */
function entry(operation, schemas) {
  const { method, route, summary = '', operationId: id } = operation;
  const title = [
    h(`span.method.${method.toLowerCase()}`, method),
    h('span.operation', h('span.mono', route), h('span.muted', prose(summary))),
  ];
  const details = disclosure(title, () => reference(operation, schemas));
  details.id = id;
  details.addEventListener('toggle', () => details.open && history.replaceState(null, '', `#${id}`));
  return details;
}

/** @param {HTMLElement} main */
export async function show(main) {
  const api = await get('/openapi.json');
  const schemas = new Schemas(api.definitions);
  const byService = [...Map.groupBy(operationsOf(api), (operation) => operation.tags[0])];
  const services = byService
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([name, operations]) => {
      const about = api.tags?.find((/** @type {Message} */ tag) => tag.name === name)?.description ?? '';
      const title = name.replace(/Service$/, '');
      const entries = operations.map((operation) => entry(operation, schemas));
      const element = h(
        'section.section',
        { id: name },
        h('div', h('h2', title), h('p.muted', prose(about))),
        h('div.card.divided.operations', entries),
      );
      return { entries, element, link: h('a', { href: `#${name}` }, title) };
    });

  const nothing = empty('No route matches');
  function filter() {
    const wanted = query.value.trim().toLowerCase();
    for (const { entries, element, link } of services) {
      for (const each of entries)
        each.hidden = !`${each.id} ${each.firstChild?.textContent}`.toLowerCase().includes(wanted);
      element.hidden = link.hidden = entries.every((each) => each.hidden);
    }
    nothing.hidden = services.some(({ element }) => !element.hidden);
  }
  const query = h('input', { type: 'search', id: 'query', oninput: afterTyping(filter) });
  filter();

  fill(
    main,
    pageHead('API reference', [
      prose(api.info.description),
      ' The pages use nothing else. Download ',
      h('a', { href: '/openapi.json' }, 'openapi.json'),
      '.',
    ]),
    h(
      'div.split.slim-side',
      h(
        'div.side.stack',
        field('Find a route', query),
        h(
          'nav.contents',
          { 'aria-label': 'Services' },
          services.map(({ link }) => link),
        ),
      ),
      h(
        'div.flow',
        services.map(({ element }) => element),
        nothing,
      ),
    ),
  );
  const linked = document.getElementById(location.hash.slice(1));
  if (linked instanceof HTMLDetailsElement) linked.open = true;
  linked?.scrollIntoView();
}
