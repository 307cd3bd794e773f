// The state of this installation, and how to give it a model.
import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { notice } from '../ui/states.js';

/** @import {Message} from '../lib/api.js' */

/** @param {Message} status @returns {boolean} the Generator is up, and has nothing to ask */
export function lacksModel(status) {
  const coder = status.models?.coder;
  return Boolean(coder) && !coder.model && !coder.command;
}

/** @returns {HTMLElement} a warning, where no model is set, for a page whose work needs one */
export function modelWarning() {
  const host = h('div.region');
  const warning = h(
    'p',
    h('b', 'No model is set. '),
    h('a', { href: '/#model' }, 'Set one'),
    ', or watch the ',
    h('a', { href: '/#demo' }, 'scripted demo'),
    '.',
  );
  get('/v1/status').then(
    (status) => fill(host, lacksModel(status) && notice('open', warning)),
    () => {}, // Starting work reports the same fault, where it matters.
  );
  return host;
}
