// Each flow's success rate with its interval, and how the flows compare.
import { intervalOf, metricOf, valueOf } from '../../evidence/metrics.js';
import { h } from '../../lib/dom.js';
import { NONE, capital, percent, plural } from '../../lib/format.js';
import { section } from '../../ui/layout.js';

/** @import {Message} from '../../lib/api.js' */
/** @import {Child} from '../../lib/dom.js' */

/** @param {Message} metrics @returns {(group: Message) => string} names a group, with its model only where there are several */
export function groupNamer({ groups }) {
  const several = groups.some((/** @type {Message} */ group) => group.model !== groups[0].model);
  return ({ model, mode }) => (several ? `${model} · ${mode}` : capital(mode));
}

/** @param {number} index a group's place @returns {string} the theme's variable for its colour */
export function seriesColour(index) {
  return `--series-${index % 4}`;
}

/** @param {string} name @param {Message | undefined} metric @param {number} index @returns {HTMLElement} */
function rate(name, metric, index) {
  if (!metric) return h('div.rate', h('h3', name), h('b', NONE));
  const { low, high } = metric.interval ?? { low: metric.value, high: metric.value };
  const style = {
    '--low': percent(low),
    '--high': percent(high),
    '--value': percent(metric.value),
    color: `var(${seriesColour(index)})`,
  };
  const remarks = [
    `${metric.numerator} of ${plural(metric.denominator, 'trial')}`,
    metric.interval && `interval ${intervalOf(metric)}`,
    metric.note.includes('unsealed') && 'unsealed',
    metric.note.includes('incomplete') && 'without lost trials',
  ];
  return h(
    'div.rate',
    h('h3', name),
    h('b', percent(metric.value)),
    h('div.interval', { style }),
    h('p.muted', remarks.filter(Boolean).join(' · ')),
  );
}

/** @param {string} pair @param {Message} comparison a `ModeComparison` @returns {Child} */
function verdict(pair, comparison) {
  const difference = metricOf(comparison, 'success_difference');
  if (!difference) return null;
  const shown = (/** @type {Message} */ metric) => [
    h('b', valueOf(metric)),
    metric.interval && ` (${metric.note.includes('no spread') ? 'interval ' : ''}${intervalOf(metric)})`,
  ];
  const overheads = [
    ['token', 'tokens'],
    ['time', 'time'],
    ['cost', 'cost'],
  ].flatMap(([kind, noun]) => {
    const metric = metricOf(comparison, `${kind}_overhead`);
    return metric ? [[shown(metric), ` the ${noun}`]] : [];
  });
  const { test } = comparison;
  const p = test && (test.p_value < 0.001 ? 'p < 0.001' : `p = ${Number(test.p_value.toPrecision(2))}`);
  return h(
    'div.versus',
    h(
      'p',
      `${pair}: `,
      shown(difference),
      overheads.map((each, i) => [i ? ' and ' : ', for ', each]),
      '.',
    ),
    test &&
      h(
        'p.muted',
        `Better on ${plural(test.wins, 'task')}, worse on ${test.losses}, equal on ${test.ties}. Paired test: ${p}.`,
      ),
  );
}

/** @param {Message} metrics a `SummarizeResponse` @returns {HTMLElement} */
export function successRates(metrics) {
  const name = groupNamer(metrics);
  const rates = metrics.groups.map((/** @type {Message} */ group, /** @type {number} */ i) =>
    rate(name(group), metricOf(group, 'task_success'), i),
  );
  const verdicts = metrics.comparisons.map((/** @type {Message} */ each) =>
    verdict(`${name(each)} against ${each.reference_mode}`, each),
  );
  return section('Task success', 'On the hidden tests', h('div.card.divided', rates, verdicts));
}

/** @param {string} title @param {Message} metrics a `SummarizeResponse` @returns {Child} */
export function modelComparisons(title, { model_comparisons: pairs }) {
  const side = (/** @type {string} */ model, /** @type {string} */ mode) => `${model} · ${mode}`;
  const verdicts = pairs.map((/** @type {Message} */ each) =>
    verdict(`${side(each.model, each.mode)} against ${side(each.reference_model, each.reference_mode)}`, each),
  );
  return (
    pairs.length > 0 &&
    section(title, 'The difference in success, task by task', h('div.card.divided', { id: 'pairs' }, verdicts))
  );
}
