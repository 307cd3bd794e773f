// The matrix of tests × candidates. A row opens to show what each candidate did in that test.
import { fill, focusKey, h } from '../lib/dom.js';
import { plural, word } from '../lib/format.js';
import { inlineCode } from '../ui/code.js';
import { icon } from '../ui/icons.js';
import { scroller } from '../ui/layout.js';
import { OUTCOMES, legend, punch } from '../ui/marks.js';
import { testPlace, testValues } from './execution.js';
import { bySuite, suiteTitle, testedExecutions } from './suites.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */
/** @typedef {{attempts: Message[], selected: string, sources: Record<string, string[]>}} State */
/** @typedef {(Message | undefined)[]} Executions one for each candidate, on one suite */

const FIRST_ROWS = 8;
const MORE_ROWS = 100;
/** Such as `test_x.py::test_empty[2]`, and not a place such as `test_x.py:7` or `test 2`. */
const TEST_FUNCTION = /^(\S*::)?[\w.]*test(?!.*:\d+$)[\w.:]*(\[.*)?$/is;

/** @type {(execution: Message | undefined, index: number) => string} */
const letterOf = (execution, index) => execution?.tests.outcomes[index] ?? '-';
/** @type {(execution: Message | undefined, index: number) => Message | undefined} */
const detailOf = (execution, index) =>
  execution?.detail?.tests.find((/** @type {Message} */ test) => test.index === index);

export class Matrix {
  element = h('div.card');
  /** @type {State} */
  #state = { attempts: [], selected: '', sources: {} };
  /** The keys of the rows that are open. */
  #open = new Set();
  /** How many rows of each suite are shown. */
  #limits = new Map();

  /** @param {State} state with only attempts that have met a suite */
  show(state) {
    this.#state = state;
    const { attempts, selected } = state;
    const all = attempts.flatMap(testedExecutions).sort(bySuite);
    const suites = [...new Set(all.map((execution) => execution.suite.name))];
    const letters = new Set(all.map((execution) => execution.tests.outcomes).join(''));
    const column = (/** @type {Message} */ { id }) =>
      h(
        id === selected ? 'th.chosen' : 'th',
        { scope: 'col' },
        id,
        id === selected && h('span.visually-hidden', ', selected'),
      );
    const head = h('thead', h('tr', h('th', { scope: 'col' }, 'Test'), attempts.map(column)));
    const left = this.element.firstChild?.scrollLeft ?? 0;
    fill(
      this.element,
      scroller(
        'Tests by candidate',
        h(
          'table.matrix',
          head,
          suites.map((name) => this.#suite(name)),
        ),
      ),
      legend(
        Object.keys(OUTCOMES)
          .filter((letter) => 'PF'.includes(letter) || letters.has(letter))
          .map((letter) => OUTCOMES[letter]),
      ),
    );
    if (left) this.element.firstChild.scrollLeft = left;
  }

  /** @param {Executions} executions @param {(execution: Message | undefined) => Child} content @returns {Child} */
  #cells(executions, content) {
    const { attempts, selected } = this.#state;
    return executions.map((execution, i) => h(attempts[i].id === selected ? 'td.chosen' : 'td', content(execution)));
  }

  /** @param {string} name @returns {HTMLElement} */
  #suite(name) {
    const executions = this.#state.attempts.map((attempt) =>
      testedExecutions(attempt).find((e) => e.suite.name === name),
    );
    const count = Math.max(...executions.map((execution) => execution?.tests.outcomes.length ?? 0));
    // Rows with no name say little, so those of a withheld suite come only on request.
    const withheld = executions.every(
      (e) => !e || (e.suite.visibility === 'VISIBILITY_PRIVATE' && !e.detail?.tests.length),
    );
    const limit = this.#limits.get(name) ?? (withheld ? 0 : FIRST_ROWS);
    // Where not all fit, the tests that some candidate did not pass are the ones to see.
    const failed = (/** @type {number} */ index) => Number(executions.some((e) => !'P-'.includes(letterOf(e, index))));
    const indexes = [...Array(count).keys()]
      .sort((a, b) => failed(b) - failed(a))
      .slice(0, limit)
      .sort((a, b) => a - b);
    const more = () => {
      this.#limits.set(name, limit + MORE_ROWS);
      this.show(this.#state);
      if (count <= limit + MORE_ROWS) focusKey(this.element, `${name}/0`, { preventScroll: true });
    };
    const tally = (/** @type {Message | undefined} */ e) =>
      e ? `${e.tests.passed}/${e.tests.total}` : h('span.muted', 'not run');
    return h(
      'tbody',
      h('tr.matrix-suite', h('th', { scope: 'row' }, suiteTitle(name)), this.#cells(executions, tally)),
      indexes.map((index) => this.#row(name, index, executions)),
      count > limit &&
        this.#wide(
          h(
            'button.link',
            { type: 'button', onclick: more, 'data-key': `${name}/more` },
            `Show ${plural(Math.min(count - limit, MORE_ROWS), limit ? 'more test' : 'outcome')}`,
          ),
        ),
    );
  }

  /** @param {Child} content @returns {HTMLElement} */
  #wide(content) {
    return h('tr.matrix-wide', h('td', { colspan: this.#state.attempts.length + 1 }, content));
  }

  /** @param {string} suite @param {number} index @param {Executions} executions @returns {Child} */
  #row(suite, index, executions) {
    const key = `${suite}/${index}`;
    const open = this.#open.has(key);
    const onclick = () => {
      if (!this.#open.delete(key)) this.#open.add(key);
      this.show(this.#state);
    };
    const known = executions.map((execution) => detailOf(execution, index)).find(Boolean);
    // Only a list with one source for each test is in step with the outcomes.
    const listed = this.#state.sources[suite] ?? [];
    const source =
      (executions.some((e) => e?.tests.outcomes.length === listed.length) && listed[index]) || known?.input;
    // A test function has a name worth reading. A bare assert is best known by its source.
    const name = TEST_FUNCTION.test(known?.name ?? '') ? known?.name.replace(/^\S*?\.py::/, '') : source || known?.name;
    const label = name ? inlineCode(name.trim().split('\n')[0].slice(0, 200)) : h('span.muted', `Test ${index + 1}`);
    const button = h(
      'button',
      { type: 'button', 'aria-expanded': open, 'data-key': key },
      icon('chevron'),
      h(
        'span.test-name',
        label,
        known?.file && h('span.place', known.line ? `${known.file}:${known.line}` : known.file),
      ),
    );
    return [
      h(
        'tr.matrix-test',
        { onclick },
        h('th', { scope: 'row' }, button),
        this.#cells(executions, (e) => punch(OUTCOMES[letterOf(e, index)])),
      ),
      open &&
        this.#wide(
          h(
            'div.matrix-detail',
            known?.id && h('p.place', testPlace(known)),
            source && inlineCode(source),
            this.#outcomes(index, executions),
          ),
        ),
    ];
  }

  /** @param {number} index @param {Executions} executions @returns {HTMLElement} */
  #outcomes(index, executions) {
    const outcome = (/** @type {Message | undefined} */ execution, /** @type {number} */ i) => {
      if (!execution) return null;
      const [letter, detail] = [letterOf(execution, index), detailOf(execution, index)];
      // An execution's message and cause are those of its first failure, unless the code did not even load.
      const isOwn = execution.cause === 'CAUSE_LOAD_ERROR' || index === execution.tests.outcomes.search(/[FET]/);
      const cause =
        !detail && isOwn && h('p.muted.as-written', execution.detail?.message || word(execution.cause, 'CAUSE'));
      const title = h('p', h('span.mono', this.#state.attempts[i].id), ` ${OUTCOMES[letter].label.toLowerCase()}`);
      return h('li', punch(OUTCOMES[letter]), h('div', title, letter !== 'P' && detail && testValues(detail), cause));
    };
    return h('ul.failures', executions.map(outcome));
  }
}
