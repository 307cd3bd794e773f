// The switch between light and dark. Choosing the system's own theme goes back to following it.
import { fill, h } from '../lib/dom.js';
import { icon } from './icons.js';

const root = document.documentElement;
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

const systemTheme = () => (systemIsDark.matches ? 'dark' : 'light');
const otherTheme = () => ((root.dataset.theme ?? systemTheme()) === 'dark' ? 'light' : 'dark');

/** @returns {HTMLElement} a button. Every change of theme raises `themechange` on the document. */
export function themeToggle() {
  const button = h('button.button.bare.square', { type: 'button', id: 'theme', onclick: toggle });

  /** @param {string | null | undefined} chosen */
  function apply(chosen) {
    if (chosen) root.dataset.theme = chosen;
    else delete root.dataset.theme;
    button.title = button.ariaLabel = `Switch to the ${otherTheme()} theme`;
    fill(button, icon(otherTheme() === 'dark' ? 'moon' : 'sun'));
    document.dispatchEvent(new Event('themechange'));
  }

  function toggle() {
    const chosen = otherTheme() === systemTheme() ? null : otherTheme();
    apply(chosen);
    try {
      if (chosen) localStorage.setItem('theme', chosen);
      else localStorage.removeItem('theme');
    } catch {
      // Storage is blocked, so the choice lasts for this page only.
    }
  }

  systemIsDark.addEventListener('change', () => apply(root.dataset.theme));
  addEventListener('storage', (event) => event.key === 'theme' && apply(event.newValue));
  apply(root.dataset.theme);
  return button;
}
