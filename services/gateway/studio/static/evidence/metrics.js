// Metrics with their intervals. docs/evaluation.md defines each.
import { h } from '../lib/dom.js';
import { NONE, capital, duration, money, number, percent } from '../lib/format.js';
import { table } from '../ui/layout.js';
import { notice } from '../ui/states.js';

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

/** @param {Message} metric one with a value @returns {string} */
export function valueOf({ name, value, estimated }) {
  return `${estimated ? '≈ ' : ''}${formatOf(name)(value)}`;
}

/** @param {Message | null} metrics a `SummarizeResponse` @returns {Child} what a reader must know before any figure */
export function notices(metrics) {
  return (metrics?.notices ?? []).map((/** @type {string} */ text) => notice('open', h('p', text)));
}

/** @param {Message} metric @returns {string} */
export function intervalOf({ name, interval, note }) {
  if (note.includes('no spread')) return 'not known, since every task gives the same';
  return interval ? `${formatOf(name)(interval.low)} to ${formatOf(name)(interval.high)}` : '';
}

/** @param {string} name @returns {string} */
function titleOf(name) {
  return name.includes('@') ? name.replaceAll('_', ' ') : capital(name.replace('_usd', '').replaceAll('_', ' '));
}

/** @param {Message | undefined} metric @returns {Child} */
export function estimate(metric) {
  if (!metric) return h('span.muted', NONE);
  const format = formatOf(metric.name);
  const known = typeof metric.value === 'number';
  const unknown = metric.note.startsWith('unknown');
  const counted =
    known &&
    format === percent &&
    Number.isInteger(metric.numerator) &&
    `${number(metric.numerator)}/${number(metric.denominator)}`;
  return h(
    'span.estimate',
    { title: metric.note || null },
    h('span', known ? h('b', valueOf(metric)) : unknown ? 'Unknown' : NONE, counted && h('span.muted', ` ${counted}`)),
    metric.interval && h('small', intervalOf(metric)),
    (!known || metric.note.includes('unsealed')) && metric.note && h('small', metric.note.replace(/^unknown: /, '')),
  );
}

/** @param {string} label @param {Message[]} groups each with `metrics` @param {(group: Message) => Child} heading @returns {HTMLElement} */
export function metricTable(label, groups, heading) {
  const names = [
    ...new Set(groups.flatMap((group) => group.metrics.map((/** @type {Message} */ metric) => metric.name))),
  ];
  // An experiment of the first release has a cost of zero where it is unknown, which would read as free.
  const isTold = (/** @type {Message} */ metric) => metric.value || metric.note.startsWith('unknown');
  const shown = names.filter(
    (name) =>
      !name.startsWith('cost') ||
      groups.some((group) => group.metrics.some((/** @type {Message} */ m) => m.name === name && isTold(m))),
  );
  const cell = (/** @type {Message} */ group, /** @type {string} */ name) =>
    estimate(group.metrics.find((/** @type {Message} */ m) => m.name === name));
  return table(
    label,
    ['Metric', ...groups.map(heading)],
    shown.map((name) => [titleOf(name), ...groups.map((group) => cell(group, name))]),
  );
}
