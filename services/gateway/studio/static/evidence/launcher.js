// A page that lists one kind of run beside a form that starts another.
import { withQuery } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { section } from '../ui/layout.js';
import { load } from '../ui/states.js';
import { runList } from './history.js';
import { modelWarning } from './installation.js';

/** @import {Child} from '../lib/dom.js' */

const PAGE_SIZE = 20;

/**
 * @param {{kind: string, title: string, form: () => Promise<Child>, none: HTMLElement}} page `none` stands in for an empty list
 * @returns {Child}
 */
export function launcher({ kind, title, form, none }) {
  const recent = async () => {
    const { list, next } = await runList({ kinds: kind, page_size: PAGE_SIZE });
    return [list ?? none, next && h('p', h('a', { href: withQuery('/runs', { kind, page: next }) }, 'Older runs'))];
  };
  return [
    modelWarning(),
    h(
      'div.split.side-last',
      section('History', null, load(h('div.stack.one-kind'), recent)),
      h('div.side', section(title, null, load(h('div.card.padded'), form))),
    ),
  ];
}
