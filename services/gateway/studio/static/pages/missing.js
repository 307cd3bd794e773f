// Any address that names no page.
import { fill, h } from '../lib/dom.js';
import { pageHead } from '../ui/layout.js';

/** @param {HTMLElement} main */
export function show(main) {
  fill(
    main,
    pageHead('No such page', ['There is nothing at ', h('code', location.pathname), '.']),
    h(
      'p.cluster',
      h('a.button.primary', { href: '/' }, 'Go to the start'),
      h('a.button', { href: '/runs' }, 'See the runs'),
    ),
  );
}
