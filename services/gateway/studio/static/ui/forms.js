// Labelled fields, and forms that show their own errors.
import { fill, h, uniqueId } from '../lib/dom.js';
import { whileBusy } from './buttons.js';
import { failure } from './states.js';

/** @import {Attributes, Child} from '../lib/dom.js' */

/** @param {Child} label @param {HTMLElement} control @param {Child} [hint] @returns {HTMLElement} */
export function field(label, control, hint) {
  control.id ||= uniqueId();
  if (hint) control.setAttribute('aria-describedby', `${control.id}-hint`);
  return h(
    'div.field',
    h('label', { for: control.id }, label),
    control,
    hint && h('p.hint', { id: `${control.id}-hint` }, hint),
  );
}

/** @param {string[][]} options value and label @param {string} value @param {Attributes} [attributes] @returns {HTMLSelectElement} */
export function select(options, value, attributes = {}) {
  return h(
    'select',
    attributes,
    options.map(([each, label]) => h('option', { value: each, selected: each === value }, label)),
  );
}

/** @param {Child} label @param {Attributes} attributes @returns {HTMLElement} */
export function checkbox(label, attributes) {
  return h('label.checkbox', h('input', { type: 'checkbox', ...attributes }), label);
}

/** @param {Attributes} attributes @returns {HTMLTextAreaElement} */
export function codeArea(attributes) {
  return h('textarea.mono', { spellcheck: 'false', autocapitalize: 'off', autocomplete: 'off', ...attributes });
}

/** @param {HTMLInputElement} input @returns {number | undefined} unset where the field is empty */
export function numberIn(input) {
  return input.value === '' ? undefined : input.valueAsNumber;
}

/**
 * @param {string} label the submit button's
 * @param {() => Promise<unknown>} submit
 * @param {...Child} fields
 * @returns {HTMLFormElement} a form that Ctrl+Enter submits too
 */
export function form(label, submit, ...fields) {
  const problem = h('div.region');
  const button = h('button.button.primary', { type: 'submit' }, label);
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    fill(problem);
    whileBusy(button, submit).catch((error) => fill(problem, failure(error)));
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) element.requestSubmit();
  };
  const element = h(
    'form.form',
    { onsubmit, onkeydown, autocomplete: 'off' },
    fields,
    problem,
    h('div.form-actions', button),
  );
  return element;
}

/** @param {HTMLFormElement} element @returns {HTMLInputElement[]} the controls that have a name */
const namedControls = (element) => /** @type {HTMLInputElement[]} */ ([...element.querySelectorAll('[name]')]);

/** @param {HTMLFormElement} element @returns {Attributes} what the form holds, by name */
export function valuesOf(element) {
  return Object.fromEntries(
    namedControls(element).map((each) => [each.name, each.type === 'checkbox' ? each.checked : each.value]),
  );
}

/** Sets a form to `values`, and its other controls to their defaults. Files can't be set. @param {HTMLFormElement} element @param {Attributes} values */
export function restore(element, values) {
  element.reset();
  for (const each of namedControls(element)) {
    if (each.type === 'hidden') each.value = values[each.name] ?? '';
    else if (each.type === 'checkbox') each.checked = values[each.name] ?? each.checked;
    else if (each.type !== 'file') each.value = values[each.name] ?? each.value;
    each.dispatchEvent(new Event('change'));
  }
}

/** @param {() => void} work @returns {() => void} a listener that waits for a pause in typing */
export function afterTyping(work) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, 200);
  };
}
