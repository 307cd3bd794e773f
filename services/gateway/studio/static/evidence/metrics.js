// Metrics with their intervals. docs/evaluation.md defines each.
import { h } from '../lib/dom.js';
import { NONE, capital, duration, money, number, percent } from '../lib/format.js';
import { table } from '../ui/layout.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

/** @param {Message} group @param {string} name @returns {Message | undefined} the metric, where it has a value */
export function metricOf(group, name) {
  return group.metrics.find(
    (/** @type {Message} */ metric) => metric.name === name && typeof metric.value === 'number',
  );
}

/** @param {string} name @returns {(value: number) => string} */
export function formatOf(name) {
  if (name.endsWith('_overhead')) return (value) => `${value.toFixed(2)}×`;
  if (name.endsWith('_difference')) return (value) => `${value < 0 ? '−' : '+'}${Math.abs(value * 100).toFixed(1)} pt`;
  if (name.startsWith('cost_usd')) return money;
  if (name.startsWith('seconds')) return duration;
  if (name.includes('_per_')) return (value) => number(Number(value.toFixed(value < 100 ? 2 : 0)));
  return percent;
}

/** @param {Message} metric @returns {string} */
export function intervalOf({ name, interval }) {
  return interval ? `${formatOf(name)(interval.low)} to ${formatOf(name)(interval.high)}` : '';
}

/** @param {string} name @returns {string} */
function titleOf(name) {
  return name.includes('@') ? name : capital(name.replace('_usd', '').replaceAll('_', ' '));
}

/** @param {Message | undefined} metric @returns {Child} */
export function estimate(metric) {
  if (!metric) return h('span.muted', NONE);
  const format = formatOf(metric.name);
  const known = typeof metric.value === 'number';
  const counted =
    known &&
    format === percent &&
    Number.isInteger(metric.numerator) &&
    `${number(metric.numerator)}/${number(metric.denominator)}`;
  return h(
    'span.estimate',
    { title: metric.note || null },
    h('span', known ? h('b', format(metric.value)) : NONE, counted && h('span.muted', ` ${counted}`)),
    metric.interval && h('small', intervalOf(metric)),
    (!known || metric.note.includes('unsealed')) && metric.note && h('small', metric.note),
  );
}

/** @param {string} label @param {Message[]} groups each with `metrics` @param {(group: Message) => Child} heading @returns {HTMLElement} */
export function metricTable(label, groups, heading) {
  const names = [
    ...new Set(groups.flatMap((group) => group.metrics.map((/** @type {Message} */ metric) => metric.name))),
  ];
  // Without a price file every cost is zero, which would read as free.
  const shown = names.filter(
    (name) => !name.startsWith('cost') || groups.some((group) => metricOf(group, name)?.value),
  );
  const cell = (/** @type {Message} */ group, /** @type {string} */ name) =>
    estimate(group.metrics.find((/** @type {Message} */ m) => m.name === name));
  return table(
    label,
    ['Metric', ...groups.map(heading)],
    shown.map((name) => [titleOf(name), ...groups.map((group) => cell(group, name))]),
  );
}
