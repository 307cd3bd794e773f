// /check: code that exists, pasted or uploaded, against the visitor's tests. It needs no model.
import { cellOptions } from '../evidence/cell-options.js';
import { Workbench } from '../evidence/workbench.js';
import { postOnce } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { encoded } from '../lib/download.js';
import { codeArea, field } from '../ui/forms.js';
import { pageHead } from '../ui/layout.js';
import { empty } from '../ui/states.js';

/** @import {Message} from '../lib/api.js' */

const EXAMPLE = {
  code: 'def median(numbers):\n    return sorted(numbers)[len(numbers) // 2]\n',
  tests: 'assert median([3, 1, 2]) == 2\nassert median([1, 2, 3, 4]) == 2.5\n',
};
const MAX_UPLOAD_MIB = 16;

/** The code or the tests: pasted text, or else files. */
class Source {
  #name;
  #files;

  /** @param {string} name @param {string} label @param {string} hint */
  constructor(name, label, hint) {
    this.#name = name;
    this.text = codeArea({ id: name, name, rows: 8 });
    this.#files = h('input', { type: 'file', id: `${name}-files`, name: `${name}-files`, multiple: true });
    const onclick = () => {
      this.#files.value = '';
      for (const type of ['input', 'change']) this.#files.dispatchEvent(new Event(type, { bubbles: true }));
      this.text.focus();
    };
    const clear = h('button.button.small', { type: 'button', onclick, hidden: true }, `Paste the ${name} instead`);
    this.#files.addEventListener('change', () => {
      this.text.disabled = this.#files.files.length > 0;
      clear.hidden = !this.text.disabled;
    });
    this.element = h('div.stack', field(label, this.text, hint), field(`Or upload the ${name}`, this.#files), clear);
  }

  /** @returns {Promise<{text: string, files: Message[]}>} */
  async read() {
    /** @type {File[]} */
    const chosen = [...this.#files.files];
    if (!chosen.length && !this.text.value.trim()) throw new Error(`Paste or upload the ${this.#name} first.`);
    if (chosen.reduce((sum, { size }) => sum + size, 0) > MAX_UPLOAD_MIB << 20)
      throw new Error(`The files of the ${this.#name} are over ${MAX_UPLOAD_MIB} MiB. Use \`assay check\` for those.`);
    const files = await Promise.all(chosen.map(async (file) => ({ path: file.name, content: await encoded(file) })));
    return { text: files.length ? '' : this.text.value, files };
  }
}

/** @param {HTMLElement} main */
export function show(main) {
  const code = new Source('code', 'Code', 'A whole source file. If it is not Python, choose its language below.');
  const tests = new Source(
    'tests',
    'Tests',
    'Asserts, pytest, unittest or a doctest session, or tests in the code’s own language. Uploads may be pairs of .in and .out files.',
  );
  const cells = cellOptions('Python, or that of the files');

  async function start() {
    const [given, against] = [await code.read(), await tests.read()];
    const request = {
      code: given.text,
      files: given.files,
      tests: against.text,
      test_files: against.files,
      ...cells.read(),
    };
    return (await postOnce('/v1/check', request)).run;
  }
  function tryExample() {
    [code.text.value, tests.text.value] = [EXAMPLE.code, EXAMPLE.tests];
    bench.noteEdit();
    code.text.focus();
  }
  const invitation = () =>
    empty(
      'The verdict will appear here',
      h(
        'p',
        'The code runs in the sandbox, apart from its tests. You see each test’s outcome, with the expected and actual values.',
      ),
      h('p', h('button.button.small', { type: 'button', onclick: tryExample }, 'A median with a bug')),
    );
  const recall = () => ({ values: {}, lacks: 'The form does not hold this run’s code and tests.' });

  const bench = new Workbench({
    kind: 'check',
    label: 'Check',
    fields: [code.element, tests.element, cells.element],
    start,
    invitation,
    recall,
  });
  fill(main, pageHead('Check', 'Run code that you have against your tests. No model is needed.'), bench.element);
}
