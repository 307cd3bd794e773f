// Builds elements. A string always becomes a text node, never markup.

/** @typedef {Node | string | number | false | null | undefined | Child[]} Child */
/** @typedef {Record<string, any>} Attributes */

/**
 * Returns an element, as in `h('a.quiet', {href}, 'text')`. The attributes may be left out.
 * `on…` adds a listener, and `style` is an object, since the page's policy forbids style attributes.
 * @param {string} selector a tag and any classes
 * @param {...(Attributes | Child)} content
 * @returns {any} the kind of element that the tag names
 */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(' ');
  if (content[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(/** @type {Attributes} */ (content.shift()))) set(element, name, value);
  }
  element.append(fragment(/** @type {Child} */ (content)));
  return element;
}

/** @param {HTMLElement} element @param {string} name @param {any} value */
function set(element, name, value) {
  if (value === undefined || value === null) return;
  if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
  else if (name === 'style') for (const key in value) element.style.setProperty(key, value[key]);
  else if (typeof value === 'boolean' && !name.startsWith('aria-')) element.toggleAttribute(name, value);
  else element.setAttribute(name, value);
}

/** @param {Child} child @param {DocumentFragment} into @returns {DocumentFragment} */
function fragment(child, into = document.createDocumentFragment()) {
  if (Array.isArray(child)) for (const each of child) fragment(each, into);
  else if (child instanceof Node) into.append(child);
  else if (child || child === 0) into.append(String(child));
  return into;
}

/**
 * Replaces what an element holds. Focus returns to the control with the same `data-key`, so that a
 * live update doesn't lose a keyboard user's place.
 * @param {Element} host
 * @param {...Child} children
 */
export function fill(host, ...children) {
  const focused = document.activeElement;
  const key = host.contains(focused) && focused?.getAttribute('data-key');
  host.replaceChildren(fragment(children));
  if (key) focusKey(host, key, { preventScroll: true });
}

/** @param {Element} host @param {string} key @param {FocusOptions} [options] */
export function focusKey(host, key, options) {
  /** @type {HTMLElement | null} */ (host.querySelector(`[data-key="${CSS.escape(key)}"]`))?.focus(options);
}

/**
 * Returns a part of a page that is built again only when its data has changed, so that what the
 * reader has opened or scrolled in it stays.
 * @template T
 * @param {(data: T) => Child} build
 * @returns {{element: HTMLElement, show: (data: T) => void}}
 */
export function region(build) {
  const element = h('div.region');
  /** @type {string | null} */
  let shown = null;
  return {
    element,
    show(data) {
      const next = JSON.stringify(data);
      if (next !== shown) fill(element, build(data));
      shown = next;
    },
  };
}

let lastId = 0;

/** @returns {string} an id that no other element has */
export function uniqueId() {
  return `id-${++lastId}`;
}
