// Describes the messages of an OpenAPI 2 document.
import { h } from '../../lib/dom.js';
import { disclosure } from '../../ui/layout.js';
import { prose } from '../../ui/states.js';

/** @import {Message} from '../../lib/api.js' */

/** @type {Record<string, unknown>} */
const BLANKS = { string: '', integer: 0, number: 0, boolean: false, array: [] };

export class Schemas {
  #definitions;

  /** @param {Record<string, Message>} definitions */
  constructor(definitions) {
    this.#definitions = definitions;
  }

  /** @param {Message} schema @returns {Message} what it refers to, or itself */
  #resolve(schema) {
    return schema.$ref ? this.#definitions[schema.$ref.split('/').pop()] : schema;
  }

  /** @param {Message} schema @returns {string} */
  #typeName(schema) {
    if (schema.$ref) return schema.$ref.split(/[/.]/).pop();
    if (schema.type === 'array') return `${this.#typeName(schema.items)}[]`;
    if (schema.additionalProperties?.type || schema.additionalProperties?.$ref)
      return `map of ${this.#typeName(schema.additionalProperties)}`;
    return schema.format === 'byte' ? 'base64' : (schema.type ?? 'object');
  }

  /** @param {string} name @param {Message} schema @returns {HTMLElement} */
  #field(name, schema) {
    const target = this.#resolve(schema.items ?? schema);
    const about = schema.description ?? schema.title ?? (target.enum ? '' : (target.description ?? ''));
    const title = h(
      'span.schema-field',
      h('span.mono', name),
      ' ',
      h('span.schema-type', this.#typeName(schema)),
      about && h('span.muted', prose(about)),
    );
    if (target.enum)
      return h(
        'li',
        disclosure(title, () => [
          h(
            'p.cluster',
            target.enum.map((/** @type {string} */ value) => h('code', value)),
          ),
          h('p.muted.as-written', prose(target.description ?? '')),
        ]),
      );
    return Object.keys(target.properties ?? {}).length
      ? h(
          'li',
          disclosure(title, () => this.fields(target)),
        )
      : h('li.leaf', title);
  }

  /** @param {Message} schema @returns {HTMLElement} its fields; one that is a message opens to show its own */
  fields(schema) {
    const fields = Object.entries(this.#resolve(schema).properties ?? {});
    return fields.length
      ? h(
          'ul.schema',
          fields.map(([name, field]) => this.#field(name, field)),
        )
      : h('p.muted', 'No fields.');
  }

  /** @param {Message} schema @returns {Message} its plain fields, blank */
  example(schema) {
    const fields = Object.entries(this.#resolve(schema).properties ?? {});
    return Object.fromEntries(
      fields.filter(([, { type }]) => type in BLANKS).map(([name, { type }]) => [name, BLANKS[type]]),
    );
  }
}
