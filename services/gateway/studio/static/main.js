// Fills in the masthead, and starts the page that the server named.
import { get, post } from './lib/api.js';
import { h } from './lib/dom.js';
import { action } from './ui/buttons.js';
import { failure } from './ui/states.js';
import { themeToggle } from './ui/theme.js';

const main = /** @type {HTMLElement} */ (document.getElementById('main'));
const tools = /** @type {HTMLElement} */ (document.getElementById('tools'));
const page = document.body.dataset.page;

async function offerSignOut() {
  // A page that can't reach the server says so itself.
  const session = await get('/session').catch(() => null);
  if (!session?.keys_required) return;
  const signOut = async () => {
    await post('/signout');
    location.assign('/signin');
  };
  tools.prepend(action('Sign out', signOut, { style: 'bare' }));
}

tools.append(themeToggle());
if (page !== 'signin') offerSignOut();
try {
  const { show } = await import(`./pages/${page}.js`);
  await show(main);
} catch (error) {
  main.replaceChildren(
    h('h1', 'This page could not be shown'),
    failure(error, () => location.reload()),
  );
}
