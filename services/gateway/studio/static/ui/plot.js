// Plots of points, lines and intervals. A canvas says nothing to a screen reader, so every page
// gives a plot's figures as text too.
import { fill, h } from '../lib/dom.js';
import uPlot from '../third_party/uplot/dist/uPlot.esm.js';

/**
 * @typedef {object} Point
 * @property {number} x
 * @property {number} y
 * @property {string} id
 * @property {string} tip shown under the pointer
 * @property {string} [label] written beside it
 * @property {number[]} [xRange] an interval
 * @property {number[]} [yRange]
 */

/**
 * @typedef {object} Layer
 * @property {string} name
 * @property {'dot' | 'diamond' | 'ring' | 'stairs'} shape
 * @property {string} colour a variable of the theme
 * @property {Point[]} points
 */

/** @typedef {{title: string, format: (value: number) => string, whole?: boolean, range?: number[]}} Axis */
/** @typedef {{label: string, x: Axis, y: Axis, layers: Layer[]}} Figure */

const HEIGHT = 280;
const FONT = '12px "Plex Sans", sans-serif';
/** How near the pointer must come to a point, in pixels. */
const REACH = 16;
const WHOLE_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000];

export class Plot {
  #canvas = h('div.plot-canvas', { role: 'img' });
  #tip = h('div.plot-tip', { hidden: true });
  #key = h('ul.legend');
  /** @type {any} */
  #chart = null;
  /** @type {Figure | null} */
  #figure = null;
  #onPick;
  element = h('figure.plot.card', this.#canvas, this.#key);

  /** @param {(id: string) => void} [onPick] called for a click on a point */
  constructor(onPick) {
    this.#onPick = onPick;
    new ResizeObserver(
      () => this.#chart?.width !== this.#canvas.clientWidth && requestAnimationFrame(() => this.#draw()),
    ).observe(this.#canvas);
    document.addEventListener('themechange', () => this.#draw());
    document.fonts.ready.then(() => this.#draw());
  }

  /** @param {Figure} figure */
  show(figure) {
    this.#figure = figure;
    this.#canvas.ariaLabel = figure.label;
    const named = figure.layers.filter((layer) => layer.name && layer.points.length);
    fill(
      this.#key,
      named.map(({ name, shape, colour }) =>
        h('li', h(`span.swatch.${shape}`, { style: { color: `var(${colour})` } }), name),
      ),
    );
    this.#draw();
  }

  /** @param {string} variable @returns {string} the colour as a canvas takes it */
  #colour(variable) {
    this.#canvas.style.color = `var(${variable})`;
    return getComputedStyle(this.#canvas).color;
  }

  #draw() {
    const width = this.#canvas.clientWidth;
    if (!this.#figure || !width) return;
    const { x, y, layers } = this.#figure;
    const points = layers.flatMap((layer) => layer.points);
    const [xRange, yRange] = [
      x.range ?? padded(points.flatMap((point) => point.xRange ?? point.x)),
      y.range ?? padded(points.flatMap((point) => point.yRange ?? point.y)),
    ];
    const [ink, rule] = [this.#colour('--muted'), this.#colour('--line')];
    const axis = (/** @type {Axis} */ { title, format, whole }) => ({
      label: title,
      stroke: ink,
      font: FONT,
      labelFont: FONT,
      labelSize: 20,
      grid: { stroke: rule, width: 1 },
      ticks: { show: false },
      values: (/** @type {unknown} */ _, /** @type {number[]} */ ticks) => ticks.map(format),
      ...(whole && { incrs: WHOLE_STEPS }),
    });
    const widest = (/** @type {unknown} */ _, /** @type {string[] | null} */ ticks) =>
      14 + 7 * Math.max(2, ...(ticks ?? []).map((tick) => tick.length));
    const options = {
      width,
      height: HEIGHT,
      padding: [12, 20, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: false, range: xRange }, y: { range: yRange } },
      axes: [
        { ...axis(x), size: 28, space: 70 },
        { ...axis(y), size: widest, space: 40 },
      ],
      series: [{}, { paths: () => null, points: { show: false } }],
      hooks: {
        draw: [
          (/** @type {any} */ chart) => layers.forEach((layer) => paint(chart, layer, this.#colour(layer.colour))),
        ],
      },
    };
    this.#chart?.destroy();
    this.#chart = new uPlot(options, [xRange, yRange], this.#canvas);
    this.#listen(points);
  }

  /** @param {Point[]} points */
  #listen(points) {
    const chart = this.#chart;
    const nearest = (/** @type {MouseEvent} */ { offsetX, offsetY }) => {
      let [found, least] = [/** @type {Point | null} */ (null), REACH];
      for (const point of points) {
        const distance = Math.hypot(chart.valToPos(point.x, 'x') - offsetX, chart.valToPos(point.y, 'y') - offsetY);
        if (point.tip && distance <= least) [found, least] = [point, distance];
      }
      return found;
    };
    this.#tip.hidden = true;
    chart.over.append(this.#tip);
    chart.over.addEventListener('mouseleave', () => (this.#tip.hidden = true));
    chart.over.addEventListener('mousemove', (/** @type {MouseEvent} */ event) => {
      const point = nearest(event);
      this.#tip.hidden = !point;
      chart.over.style.cursor = point && this.#onPick ? 'pointer' : '';
      if (!point) return;
      const left = chart.valToPos(point.x, 'x');
      this.#tip.textContent = point.tip;
      this.#tip.style.translate = `calc(${left}px - ${(100 * left) / chart.over.clientWidth}%) calc(${chart.valToPos(point.y, 'y')}px - 140%)`;
    });
    chart.over.addEventListener('click', (/** @type {MouseEvent} */ event) => {
      const point = nearest(event);
      if (point) this.#onPick?.(point.id);
    });
  }
}

/** @param {number[]} values @returns {number[]} their range, with a margin */
function padded(values) {
  if (!values.length) return [0, 1];
  const [low, high] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const margin = (high - low) * 0.08 || Math.abs(high) * 0.1 || 1;
  return [low >= 0 ? Math.max(low - margin, 0) : low - margin, high + margin];
}

/** @param {any} chart @param {Layer} layer @param {string} colour */
function paint(chart, { shape, points }, colour) {
  /** @type {CanvasRenderingContext2D} */
  const pen = chart.ctx;
  const px = (/** @type {number} */ value) => chart.valToPos(value, 'x') + chart.bbox.left / uPlot.pxRatio;
  const py = (/** @type {number} */ value) => chart.valToPos(value, 'y') + chart.bbox.top / uPlot.pxRatio;
  pen.save();
  pen.scale(uPlot.pxRatio, uPlot.pxRatio);
  Object.assign(pen, {
    fillStyle: colour,
    strokeStyle: colour,
    lineWidth: shape === 'stairs' ? 2 : 1.5,
    font: FONT,
    textBaseline: 'top',
  });
  const [lines, solids] = [new Path2D(), new Path2D()];
  points.forEach((point, i) => {
    const [x, y] = [px(point.x), py(point.y)];
    if (shape === 'stairs') {
      lines.lineTo(x, py(points[Math.max(i - 1, 0)].y));
      lines.lineTo(x, y);
    } else if (shape === 'diamond') {
      solids.addPath(new Path2D(`M${x} ${y - 6}l6 6-6 6-6-6z`));
    } else {
      const radius = shape === 'ring' ? 9 : points.length > 200 ? 1.75 : 3;
      const path = shape === 'ring' ? lines : solids;
      path.moveTo(x + radius, y);
      path.arc(x, y, radius, 0, 2 * Math.PI);
    }
    if (point.xRange) lines.addPath(new Path2D(`M${px(point.xRange[0])} ${y - 4}v8m0-4H${px(point.xRange[1])}m0-4v8`));
    if (point.yRange)
      lines.addPath(new Path2D(`M${x - 4} ${py(point.yRange[0])}h8m-4 0V${py(point.yRange[1])}m-4 0h8`));
    if (point.label) {
      const onLeft = x + 10 + pen.measureText(point.label).width > chart.width;
      pen.textAlign = onLeft ? 'right' : 'left';
      pen.fillText(point.label, x + (onLeft ? -10 : 10), y + 8);
    }
  });
  pen.stroke(lines);
  pen.fill(solids);
  pen.restore();
}
