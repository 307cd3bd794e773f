// The best so far over time, and the Pareto frontier.
import { fill, h } from '../../lib/dom.js';
import { duration, number, plural } from '../../lib/format.js';
import { select } from '../../ui/forms.js';
import { section } from '../../ui/layout.js';
import { Plot } from '../../ui/plot.js';
import { valueOf } from './search.js';

/** @import {Message} from '../../lib/api.js' */
/** @import {Axis, Layer, Point} from '../../ui/plot.js' */
/** @import {Search} from './search.js' */
/** @typedef {{element: HTMLElement, show: (search: Search, picked: string) => void}} View */

const finite = (/** @type {Point} */ { x, y }) => Number.isFinite(x) && Number.isFinite(y);

/** @param {Message} objective @returns {Axis} */
function axisOf({ observation, direction }) {
  return {
    title: `${observation} (${direction === 'DIRECTION_MAXIMIZE' ? 'higher' : 'lower'} is better)`,
    format: number,
  };
}

/** @param {Point[]} points @param {string} picked @returns {Layer} */
function pickedLayer(points, picked) {
  return { name: '', shape: 'ring', colour: '--ink', points: points.filter(({ id }) => id === picked) };
}

/** @param {HTMLElement} element @param {(search: Search, picked: string) => void} draw @returns {View} a view that its own controls redraw */
function view(element, draw) {
  /** @type {[Search, string]} */
  let last;
  element.addEventListener('change', () => draw(...last));
  return { element, show: (...state) => draw(...(last = state)) };
}

/**
 * @param {Search} search
 * @param {Message} objective
 * @returns {Message[]} the best after each candidate. The Pareto rule has no single best, so there it is the best on this objective.
 */
function leaders(search, objective) {
  if (search.spec.problem.judge.rule !== 'RULE_PARETO')
    return search.candidates.map((each) => search.get(each.best_id) ?? each);
  const sign = objective.direction === 'DIRECTION_MAXIMIZE' ? 1 : -1;
  let [leader] = search.candidates;
  return search.candidates.map((each) => {
    const [value, best] = [valueOf(each, objective), valueOf(leader, objective)];
    if (Number.isNaN(best) || sign * value > sign * best) leader = each;
    return leader;
  });
}

/** @param {Message[]} objectives @param {number} chosen @param {string} label @returns {HTMLSelectElement} */
function objectiveChoice(objectives, chosen, label) {
  return select(
    objectives.map(({ observation }, i) => [String(i), observation]),
    String(chosen),
    { 'aria-label': label },
  );
}

/** @param {Message[]} objectives one or more @param {(id: string) => void} onPick @returns {View} */
export function progressPlot(objectives, onPick) {
  const plot = new Plot(onPick);
  const which = objectiveChoice(objectives, 0, 'Objective');
  const along = select(
    [
      ['time', 'By time'],
      ['count', 'By candidate'],
    ],
    'time',
    { 'aria-label': 'Horizontal axis' },
  );
  return view(section('Best so far', [objectives.length > 1 && which, along], plot.element), (search, picked) => {
    const objective = objectives[which.selectedIndex];
    const byTime = along.value === 'time';
    const x = (/** @type {number} */ i) => (byTime ? search.seconds[i] : i + 1);
    const all = search.candidates
      .map((each, i) => ({
        id: each.id,
        x: x(i),
        y: valueOf(each, objective),
        tip: `${each.id}: ${search.scoreOf(each)}`,
      }))
      .filter(finite);
    const best = leaders(search, objective)
      .map((each, i) => ({ id: each.id, x: x(i), y: valueOf(each, objective), tip: '' }))
      .filter(finite);
    const led = new Set(best.map(({ id }) => id));
    const records = all.filter(({ id }) => led.has(id));
    plot.show({
      label: `The best ${objective.observation} so far, with ${plural(records.length, 'new best')}: ${records
        .slice(-10)
        .map(({ tip }) => tip)
        .join('; ')}`,
      x: byTime ? { title: 'Working time', format: duration } : { title: 'Candidate', format: number, whole: true },
      y: axisOf(objective),
      layers: [
        { name: 'Feasible candidate', shape: 'dot', colour: '--series-0', points: all },
        { name: 'Best so far', shape: 'stairs', colour: '--series-1', points: best },
        { name: 'New best', shape: 'diamond', colour: '--series-1', points: records },
        pickedLayer(all, picked),
      ],
    });
  });
}

/** @param {Message[]} objectives two or more @param {(id: string) => void} onPick @returns {View} */
export function frontierPlot(objectives, onPick) {
  const plot = new Plot(onPick);
  const members = h('div.cluster.frontier', { id: 'frontier' });
  const axes = ['Horizontal objective', 'Vertical objective'].map((label, i) => objectiveChoice(objectives, i, label));
  return view(
    section(
      'Pareto frontier',
      objectives.length > 2 ? axes : 'No other candidate beats these on every objective',
      plot.element,
      members,
    ),
    (search, picked) => {
      const [across, up] = axes.map((axis) => objectives[axis.selectedIndex]);
      const frontier = new Set(search.result.frontier);
      const all = search.candidates
        .map((each) => ({
          id: each.id,
          x: valueOf(each, across),
          y: valueOf(each, up),
          tip: `${each.id}: ${search.scoreOf(each, true)}`,
        }))
        .filter(finite);
      plot.show({
        label: `${up.observation} against ${across.observation}, with ${plural(frontier.size, 'candidate')} on the frontier`,
        x: axisOf(across),
        y: axisOf(up),
        layers: [
          { name: 'Dominated', shape: 'dot', colour: '--series-0', points: all.filter(({ id }) => !frontier.has(id)) },
          {
            name: 'On the frontier',
            shape: 'diamond',
            colour: '--series-1',
            points: all.filter(({ id }) => frontier.has(id)),
          },
          pickedLayer(all, picked),
        ],
      });
      const member = (/** @type {string} */ id) =>
        h(
          'button.button.small',
          { type: 'button', 'aria-pressed': id === picked, 'data-key': id, onclick: () => onPick(id) },
          id,
        );
      fill(members, search.result.frontier.map(member));
    },
  );
}
