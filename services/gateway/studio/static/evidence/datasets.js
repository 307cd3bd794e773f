// The data sets that a page can offer.
import { get } from '../lib/api.js';
import { plural } from '../lib/format.js';

/** @import {Message} from '../lib/api.js' */

/** @returns {Promise<Message[]>} each with the `key` that requests name it by, and a `label` */
export async function listDatasets() {
  const { datasets } = await get('/v1/datasets');
  return datasets.map((/** @type {Message} */ dataset) => ({
    ...dataset,
    // Only the named data sets have a description. An upload's name is a mere label.
    key: dataset.description ? dataset.name : dataset.ref,
    label: `${dataset.name} (${dataset.cached ? plural(dataset.task_count, 'task') : 'not downloaded'})`,
  }));
}

/** @param {Message[]} datasets @returns {string} the key of the first that needs no download */
export function readyDataset(datasets) {
  return (datasets.find((dataset) => dataset.cached) ?? datasets[0]).key;
}
