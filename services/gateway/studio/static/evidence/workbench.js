// A form beside the run that it started. The address names the run, and the form never silently holds anything else.
import { pageOf, param, setParams } from '../lib/address.js';
import { fill, h, region } from '../lib/dom.js';
import { readDraft, writeDraft } from '../lib/session.js';
import { form, restore, valuesOf } from '../ui/forms.js';
import { facts } from '../ui/layout.js';
import { empty, load, notice } from '../ui/states.js';
import { ContestView } from './contest-view.js';
import { Follower, getRun } from './follower.js';
import { usageFacts } from './run-head.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */
/** @import {OnChoice} from './disagreements.js' */

/**
 * @typedef {object} Job
 * @property {string} kind of its runs
 * @property {string} label of the button that starts one
 * @property {Child} fields only those with a name are kept
 * @property {() => Promise<Message>} start gives the new run
 * @property {() => Child} invitation stands in for a run
 * @property {(run: Message) => {values: Message, lacks: string}} recall what a run's record gives the form, and what it can't
 * @property {OnChoice} [onChoice]
 */

/** @param {Message} run @returns {HTMLElement} */
function footer(run) {
  return h(
    'div.run-foot',
    facts(usageFacts(run), 'inline'),
    h('a', { href: pageOf(run) }, `The whole record of run ${run.number}`),
  );
}

export class Workbench {
  #job;
  #form;
  #results = h('div.flow', { id: 'results', tabindex: -1 });
  #mismatch = region((/** @type {string} */ text) => text && notice('open', h('p', text)));
  /** @type {Follower | undefined} */
  #follower;
  /** The run on show, what the form held for it, and what of that is not known. */
  #shown = { id: '', values: /** @type {Message | undefined} */ (undefined), lacks: '' };

  /** @param {Job} job */
  constructor(job) {
    this.#job = job;
    this.#form = form(job.label, () => this.#submit(), job.fields);
    this.#form.addEventListener('input', () => this.noteEdit());
    addEventListener('popstate', () => param('run') === this.#shown.id || this.#open());
    this.element = h('div.split', h('div.card.padded', this.#form), this.#results);
    this.#open();
  }

  /** Keeps the form's values as a draft. Call it after changing them in code. */
  noteEdit() {
    writeDraft(this.#name('draft'), valuesOf(this.#form));
    this.#compare();
  }

  /** @param {'draft' | 'sent'} what @returns {string} */
  #name(what) {
    return `${this.#job.kind}/${what}/${this.#shown.id}`;
  }

  #compare() {
    const { values, lacks } = this.#shown;
    const changed = values && JSON.stringify(values) !== JSON.stringify(valuesOf(this.#form));
    this.#results.classList.toggle('outdated', Boolean(changed));
    this.#mismatch.show(
      changed ? 'The form has changed since this run. The result below is for what it held before.' : lacks,
    );
  }

  async #submit() {
    const values = valuesOf(this.#form);
    const { id } = await this.#job.start();
    if (id === this.#shown.id) return; // The second click of a double click.
    // Going back then shows the earlier run with what it was given.
    writeDraft(this.#name('draft'), null);
    setParams({ run: id }, 'pushState');
    this.#shown = { id, values, lacks: '' };
    writeDraft(this.#name('sent'), values);
    this.#show();
    const { top } = this.#results.getBoundingClientRect();
    this.#results.focus({ preventScroll: true });
    if (top > innerHeight / 2 || top < 0) this.#results.scrollIntoView();
  }

  #open() {
    this.#shown = { id: param('run'), values: undefined, lacks: '' };
    this.#shown.values = readDraft(this.#name('sent'));
    restore(this.#form, readDraft(this.#name('draft')) ?? this.#shown.values ?? {});
    this.#show();
  }

  /** Fills the form from the record, for a run that this tab did not start. @param {Message} run */
  #recall(run) {
    const { values, lacks } = this.#job.recall(run);
    restore(this.#form, values);
    Object.assign(this.#shown, { values: valuesOf(this.#form), lacks });
    restore(this.#form, readDraft(this.#name('draft')) ?? values);
  }

  #show() {
    const shown = this.#shown;
    this.#follower?.stop();
    this.#compare();
    fill(this.#results);
    load(this.#results, async () => {
      if (!shown.id) return this.#job.invitation();
      const run = await getRun(shown.id);
      if (shown !== this.#shown) return null;
      if (run.kind !== this.#job.kind)
        return empty('This run is of another kind', h('a', { href: pageOf(run) }, `See run ${run.number}`));
      if (!shown.values) this.#recall(run);
      this.#compare();
      const [view, foot] = [new ContestView(run, this.#job.onChoice), region(footer)];
      this.#follower?.stop();
      this.#follower = new Follower(run, (now, events) => {
        view.update(now, events);
        foot.show(now);
      });
      return [this.#mismatch.element, this.#follower.element, view.all, foot.element];
    });
  }
}
