// Chooses a data set, and finds a task in it.
import { listDatasets, readyDataset } from '../../evidence/datasets.js';
import { param } from '../../lib/address.js';
import { get, path, post, withQuery } from '../../lib/api.js';
import { fill, h } from '../../lib/dom.js';
import { plural } from '../../lib/format.js';
import { action } from '../../ui/buttons.js';
import { afterTyping, field, select } from '../../ui/forms.js';
import { empty, load } from '../../ui/states.js';

/** @import {Message} from '../../lib/api.js' */
/** @import {Child} from '../../lib/dom.js' */

const PAGE_SIZE = 100;

/** @param {(dataset: string, task: string) => void} onChoose @returns {Promise<Child>} */
export async function finder(onChoose) {
  const datasets = await listDatasets();
  const wanted = param('dataset') || (param('task') ? 'humaneval' : readyDataset(datasets));
  if (!datasets.some(({ key }) => key === wanted)) datasets.push({ key: wanted, label: wanted, cached: true });
  const found = h('div.finder-results');
  const dataset = select(
    datasets.map(({ key, label }) => [key, label]),
    wanted,
    { id: 'dataset', onchange: search },
  );
  const query = h('input', {
    type: 'search',
    id: 'query',
    maxlength: 256,
    placeholder: 'An id, a name or any words',
    oninput: afterTyping(search),
  });

  function markCurrent() {
    for (const link of found.querySelectorAll('a'))
      link.ariaCurrent = link.dataset.task === param('task') ? 'true' : null;
  }

  /** @param {Message} task @returns {HTMLElement} */
  function entry({ id, entry_point: name, spec }) {
    const key = dataset.value;
    const onclick = (/** @type {MouseEvent} */ event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      onChoose(key, id);
      markCurrent();
    };
    const href = withQuery('/humaneval', { dataset: key, task: id });
    const about = name && !id.endsWith(name) ? h('span.mono', name) : h('span', spec.slice(0, 120).replaceAll('`', ''));
    return h(
      'li',
      h(
        'a',
        { href, onclick, 'data-task': id, 'aria-current': id === param('task') ? 'true' : null },
        h('b', id),
        about,
      ),
    );
  }

  /** @returns {Promise<Child>} */
  async function tasks() {
    const route = path`/v1/datasets/${dataset.value}/tasks`;
    const asked = { query: query.value.trim(), page_size: PAGE_SIZE };
    let page = await get(route, asked);
    if (!page.total) return empty('No task matches');
    const list = h('ul', { onkeydown: moveByArrows }, page.tasks.map(entry));
    requestAnimationFrame(() => {
      const current = list.querySelector('[aria-current]');
      if (current) list.parentElement.scrollTop = current.offsetTop - current.offsetHeight;
    });
    const more = action(
      'Show more',
      async () => {
        page = await get(route, { ...asked, page_token: page.next_page_token });
        const entries = page.tasks.map(entry);
        list.append(...entries);
        entries[0]?.firstChild.focus();
        if (!page.next_page_token) more.remove();
      },
      { style: 'small' },
    );
    return [
      h('p.finder-count', { role: 'status' }, plural(page.total, 'task')),
      h('div.finder-list', list, page.next_page_token && more),
    ];
  }

  function search() {
    const chosen = datasets[dataset.selectedIndex];
    const download = async () => {
      const { dataset: imported } = await post('/v1/datasets', { source: { name: chosen.key } });
      chosen.cached = true;
      dataset.options[datasets.indexOf(chosen)].text = `${chosen.name} (${plural(imported.task_count, 'task')})`;
      return tasks();
    };
    const onclick = () => {
      fill(found);
      load(found, download, 'Downloading');
    };
    const offer = async () =>
      empty(
        'Not downloaded yet',
        h('p', chosen.description),
        h('button.button.small', { type: 'button', onclick }, 'Download it'),
      );
    load(found, chosen.cached ? tasks : offer);
  }

  search();
  return [h('div.form', field('Data set', dataset), field('Find a task', query)), found];
}

/** @param {KeyboardEvent} event */
function moveByArrows(event) {
  const item = /** @type {Element} */ (event.target).closest('li');
  const next = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector('a')?.focus();
}
