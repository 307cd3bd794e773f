// Line icons on a 16-unit grid. They are decoration: words beside them carry the meaning.

const SVG = 'http://www.w3.org/2000/svg';

const PATHS = {
  check: 'M3 8.5l3.2 3.2L13 4.5',
  cross: 'M4 4l8 8M12 4l-8 8',
  question: 'M5.5 5.8a2.5 2.5 0 1 1 3.8 2.1C8.5 8.4 8 8.9 8 9.8M8 12.8v.1',
  alert: 'M8 3v6M8 12.5v.1',
  approx: 'M3 6.5c1.7-2 3.3-1.5 5-.5s3.3 1.5 5-.5M3 10.5c1.7-2 3.3-1.5 5-.5s3.3 1.5 5-.5',
  clock: 'M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM8 5v3.2l2 1.3',
  dash: 'M4.5 8h7',
  dot: 'M8 7.5v1',
  flag: 'M4 14V2.5h8.5l-2 3.2 2 3.3H4',
  pause: 'M6 4v8M10 4v8',
  spinner: 'M8 2.5a5.5 5.5 0 1 1-5.5 5.5',
  star: 'M8 2.2l1.8 3.7 4 .6-2.9 2.8.7 4L8 11.4l-3.6 1.9.7-4-2.9-2.8 4-.6z',
  copy: 'M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1',
  download: 'M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10',
  arrow: 'M3 8h10M9 4l4 4-4 4',
  chevron: 'M6 3.5L10.5 8 6 12.5',
  plus: 'M8 3.5v9M3.5 8h9',
  play: 'M5 3.2v9.6L12.5 8z',
  sun: 'M8 5.2a2.8 2.8 0 1 0 0 5.6 2.8 2.8 0 0 0 0-5.6zM8 1.3v1.2M8 13.5v1.2M1.3 8h1.2M13.5 8h1.2M3.3 3.3l.8.8M11.9 11.9l.8.8M3.3 12.7l.8-.8M11.9 4.1l.8-.8',
  moon: 'M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z',
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name @returns {SVGElement} */
export function icon(name) {
  const svg = document.createElementNS(SVG, 'svg');
  svg.setAttribute('viewBox', '0 0 16 16');
  svg.setAttribute('class', `icon icon-${name}`);
  svg.setAttribute('aria-hidden', 'true');
  svg.appendChild(document.createElementNS(SVG, 'path')).setAttribute('d', PATHS[name]);
  return svg;
}
