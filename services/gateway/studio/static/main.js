// Fills in the masthead, and starts the page that the server named.
import { h } from './lib/dom.js';
import { session, signOut } from './lib/session.js';
import { action } from './ui/buttons.js';
import { failure } from './ui/states.js';
import { themeToggle } from './ui/theme.js';

const main = /** @type {HTMLElement} */ (document.getElementById('main'));
const tools = /** @type {HTMLElement} */ (document.getElementById('tools'));
const page = document.body.dataset.page;

tools.append(themeToggle());
if (session?.keys_required) tools.prepend(action('Sign out', signOut, { style: 'bare' }));
try {
  const { show } = await import(`./pages/${page}.js`);
  await show(main);
} catch (error) {
  main.replaceChildren(
    h('h1', 'This page could not be shown'),
    failure(error, () => location.reload()),
  );
}
