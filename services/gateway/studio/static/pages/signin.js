// Trades an API key for a session cookie.
import { param } from '../lib/address.js';
import { post } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { field, form } from '../ui/forms.js';
import { pageHead } from '../ui/layout.js';

/** @returns {string} where the visitor was going, if that is on this site */
function destination() {
  const next = URL.parse(param('next') || '/', location.origin);
  return next?.origin === location.origin && next.protocol === location.protocol ? next.href : '/';
}

/** @param {HTMLElement} main */
export function show(main) {
  const key = h('input', { type: 'password', id: 'key', required: true, autocomplete: 'current-password' });
  const signIn = async () => {
    await post('/signin', { key: key.value.trim() });
    location.replace(destination());
  };
  fill(
    main,
    pageHead('Sign in', 'This installation of Assay asks for an API key.'),
    h(
      'div.card.padded',
      form(
        'Sign in',
        signIn,
        field('API key', key, ['Its operator sets the keys in ', h('code', 'ASSAY_API_KEYS'), '.']),
      ),
    ),
  );
  key.focus();
}
