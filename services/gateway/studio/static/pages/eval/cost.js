// Success against cost, one point for each model and flow.
import { formatOf, metricOf, valueOf } from '../../evidence/metrics.js';
import { percent } from '../../lib/format.js';
import { select } from '../../ui/forms.js';
import { section } from '../../ui/layout.js';
import { Plot } from '../../ui/plot.js';
import { groupNamer, seriesColour } from './success.js';

/** @import {Message} from '../../lib/api.js' */

const COSTS = [
  ['tokens_per_trial', 'Tokens per trial'],
  ['seconds_per_trial', 'Time per trial'],
  ['calls_per_trial', 'Model calls per trial'],
  ['cost_usd_per_trial', 'Estimated cost per trial'],
];

/** @returns {{element: HTMLElement, show: (metrics: Message) => void}} */
export function costPlot() {
  const plot = new Plot();
  const cost = select(COSTS, COSTS[0][0], { 'aria-label': 'Measure of cost', onchange: draw });
  /** @type {Message} */
  let metrics;

  function draw() {
    const [name, format, title] = [groupNamer(metrics), formatOf(cost.value), cost.selectedOptions[0].text];
    const range = (/** @type {Message} */ { interval }) => (interval ? [interval.low, interval.high] : undefined);
    /** @type {import('../../ui/plot.js').Layer[]} */
    const layers = metrics.groups.flatMap((/** @type {Message} */ group, /** @type {number} */ i) => {
      const [x, y] = [metricOf(group, cost.value), metricOf(group, 'task_success')];
      if (!x || !y) return [];
      const tip = `${name(group)}: ${percent(y.value)} at ${valueOf(x)}`;
      const point = { id: '', x: x.value, y: y.value, xRange: range(x), yRange: range(y), label: name(group), tip };
      return { name: name(group), shape: 'diamond', colour: seriesColour(i), points: [point] };
    });
    const points = layers.flatMap((layer) => layer.points);
    const most = Math.max(0, ...points.map((point) => point.xRange?.[1] ?? point.x));
    plot.show({
      label: `Task success against ${title.toLowerCase()}. ${points.map((point) => point.tip).join('; ')}`,
      x: { title, format, range: [0, most * 1.15 || 1] },
      y: { title: 'Task success', format: (share) => `${Math.round(share * 100)}%`, range: [0, 1] },
      layers,
    });
  }

  return {
    element: section('Success against cost', cost, plot.element),
    show(latest) {
      metrics = latest;
      cost.options[3].disabled = !metrics.groups.some(
        (/** @type {Message} */ group) => metricOf(group, COSTS[3][0])?.value,
      );
      draw();
    },
  };
}
