// Buttons that do something which takes time or can fail.
import { h } from '../lib/dom.js';
import { icon } from './icons.js';
import { messageOf, toast } from './states.js';

/** @import {IconName} from './icons.js' */

/**
 * Runs `work` unless the button is busy. It is never disabled, since that would drop the focus.
 * @param {HTMLElement} button
 * @param {() => unknown} work
 */
export async function whileBusy(button, work) {
  if (button.ariaDisabled === 'true') return;
  button.ariaDisabled = 'true';
  try {
    await work();
  } finally {
    button.ariaDisabled = null;
  }
}

/**
 * @param {string} label
 * @param {() => unknown} work
 * @param {{style?: string, icon?: IconName, name?: string}} [options] `name` tells it from others with its label
 * @returns {HTMLElement}
 */
export function action(label, work, { style = 'plain', icon: symbol, name } = {}) {
  const onclick = () => whileBusy(button, work).catch((error) => toast(messageOf(error), 10));
  const attributes = { type: 'button', onclick, 'aria-label': name, 'data-key': name ?? label };
  const button = h(`button.button.${style}`, attributes, symbol && icon(symbol), label);
  return button;
}

/** Asks before a step that can't be undone. @param {string} question @param {string} consequence @param {string} label @returns {Promise<boolean>} */
export function confirmed(question, consequence, label) {
  const dialog = h(
    'dialog.card.padded',
    { 'aria-label': question },
    h(
      'form.form',
      { method: 'dialog' },
      h('h2', question),
      h('p', consequence),
      h(
        'div.form-actions',
        h('button.button', { autofocus: true }, 'Go back'),
        h('button.button.primary', { value: 'yes' }, label),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((answer) =>
    dialog.addEventListener('close', () => {
      dialog.remove();
      answer(dialog.returnValue === 'yes');
    }),
  );
}

/** @param {string} text @param {string} what such as "the answer" @param {string} [style] @returns {HTMLElement} */
export function copyButton(text, what, style = 'small') {
  return action('Copy', () => copyText(text, what), { style, icon: 'copy', name: `Copy ${what}` });
}

/** @param {string} text @param {string} what */
export async function copyText(text, what) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // The clipboard API is absent over plain HTTP from another machine.
    const put = (/** @type {ClipboardEvent} */ event) => {
      event.clipboardData?.setData('text/plain', text);
      event.preventDefault();
    };
    document.addEventListener('copy', put);
    const copied = document.execCommand('copy');
    document.removeEventListener('copy', put);
    if (!copied) throw new Error('The browser refused to copy. Select the text and copy it yourself.');
  }
  toast(`Copied ${what}`);
}
