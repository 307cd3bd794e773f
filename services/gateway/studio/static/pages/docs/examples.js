// Request bodies that work as they stand.
import { path, post, request } from '../../lib/api.js';

/** @import {Message} from '../../lib/api.js' */

const QUESTION = { question: 'Write add(a, b), which returns the sum.', tests: ['assert add(2, 3) == 5'] };
const TASK = { dataset: { name: 'builtin' }, task_id: 'slugify' };
const EXPERIMENT = { dataset: { name: 'builtin' }, settings: { task_limit: 3 } };

/** @type {Record<string, Message>} */
const EXAMPLES = {
  '/v1/check': { code: 'def add(a, b):\n    return a + b\n', tests: 'assert add(2, 3) == 5' },
  '/v1/ask': QUESTION,
  '/interactive/run': QUESTION,
  '/v1/ask/add-test': { tests: 'assert add(2, 3) == 5', input: 'add(1, 1)', test: 'assert add(1, 1) == 2' },
  '/v1/score': {
    dataset: { name: 'builtin' },
    samples: {
      path: 'samples.jsonl',
      content: btoa(JSON.stringify({ task_id: 'slugify', solution: 'def slugify(title):\n    return title.lower()' })),
    },
  },
  '/v1/solve': { ...TASK, mode: 'MODE_VERIFIED' },
  '/v1/reviewed': TASK,
  '/v1/review': { code: 'def add(a, b):\n    return a - b\n', spec: 'Return the sum of a and b.' },
  '/baseline/run': { task_id: 'HumanEval/0' },
  '/verified/run': { task_id: 'HumanEval/0' },
  '/v1/evals': EXPERIMENT,
  '/v1/evals/plan': EXPERIMENT,
  '/v1/datasets': { source: { name: 'builtin' } },
  '/v1/datasets/check': { source: { name: 'builtin' } },
  '/v1/searches': { problem: { builtin: 'knapsack' }, settings: { candidates: 5 } },
  '/v1/verify': { problem: { builtin: 'knapsack' }, artifact: { content: btoa('{"selected": [0, 1]}') } },
};

/** Bodies that hold a record, which only this server can make. @type {Record<string, () => Promise<Message>>} */
const RECORDED = {
  async '/v1/replay'() {
    const { record } = await post('/v1/verify', EXAMPLES['/v1/verify']);
    return { record, problem: EXAMPLES['/v1/verify'].problem };
  },
  async '/v1/audit'() {
    const { run } = await post('/v1/check', EXAMPLES['/v1/check']);
    const lines = await (await request(path`/v1/runs/${run.id}/export`)).text();
    return {
      files: lines
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).result.file),
    };
  },
};

/** @param {string} route @returns {Promise<{body: Message | undefined, hint: string}>} */
export async function exampleFor(route) {
  if (!RECORDED[route]) return { body: EXAMPLES[route], hint: '' };
  return { body: await RECORDED[route](), hint: 'It holds the record of a small run that was made just now.' };
}
