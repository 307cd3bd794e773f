// A run's record, step by step: prompts, replies, executions and decisions.
import { typeOf } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { capital, duration, plural, sentence, tokens, word } from '../lib/format.js';
import { enumsInWords, reasonInWords } from '../lib/wording.js';
import { listing } from '../ui/code.js';
import { bullets, disclosure, facts, table } from '../ui/layout.js';
import { OUTCOMES, VERDICTS, hallmark, punch } from '../ui/marks.js';
import { recordView } from '../ui/record.js';
import { notice, prose } from '../ui/states.js';
import { executionSummary, executionView } from './execution.js';
import { testCounts, testFailures } from './project.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */
/** @typedef {{title: string, remark?: string, verdict?: string, body?: () => Child}} Step */

/** @param {Message} response a `GenerateResponse` @returns {Child} */
function exchange(response) {
  const refused = response.attempts.filter((/** @type {Message} */ attempt) => attempt.error);
  return [
    response.failure && notice('open', h('p', sentence(response.failure.message))),
    response.unsandboxed && notice('open', h('p', 'An external command answered. It ran outside the sandbox.')),
    bullets(
      [...response.caveats, ...refused.map((/** @type {Message} */ { error }) => `Tried again after: ${error}`)].map(
        prose,
      ),
    ),
    (response.prompt?.messages ?? []).map(
      (/** @type {Message} */ { role, content }) => content && listing(`Prompt (${role})`, content, 'text'),
    ),
    response.reasoning && listing('Reasoning', response.reasoning, 'text'),
    response.reply && listing('Reply', response.reply, 'text'),
    response.tool_calls.map((/** @type {Message} */ call) =>
      listing(`Tool call: ${call.name}`, call.arguments, 'text'),
    ),
    facts(
      [
        ['Model', response.answering_model],
        ['Finish', response.finish_reason.replaceAll('_', ' ')],
        ['Template', response.prompt?.template ?? ''],
      ],
      'inline',
    ),
  ];
}

/** @param {Message} response a `JudgeResponse` @returns {Child} */
function ranking({ standings, reasons }) {
  const rows = standings
    .toSorted((/** @type {Message} */ a, /** @type {Message} */ b) => a.rank - b.rank)
    .map((/** @type {Message} */ { id, rank, verdict, reasons }) => [
      h('span.mono.nowrap', `${rank}. ${id}`),
      VERDICTS[verdict] && hallmark(VERDICTS[verdict]),
      reasonInWords(reasons.join('; ')),
    ]);
  return [
    bullets(reasons.map(reasonInWords).map(sentence)),
    table('Ranking', ['Candidate', 'Verdict', 'Reasons'], rows),
  ];
}

/** @type {Record<string, (payload: Message, event: Message) => Step>} */
const STEPS = {
  RunCreated: () => ({ title: 'Created', remark: 'The settings are frozen' }),
  RunBegan: () => ({ title: 'Began' }),
  RunResumed: () => ({ title: 'Resumed' }),
  RunStopped: (_, { status }) => ({
    title: capital(word(status.state, 'RUN_STATE')),
    remark: sentence(status.message),
    verdict: status.verdict,
  }),
  ModelCall: ({ response }) => ({
    title: 'Model call',
    remark:
      response.failure?.message ?? `${tokens(response.usage)} tokens in ${duration(response.usage?.seconds ?? 0)}`,
    body: () => exchange(response),
  }),
  Verification: ({ executions }) => ({
    title: 'Execution',
    remark: executions.length === 1 ? executionSummary(executions[0]) : plural(executions.length, 'execution'),
    verdict: executions.length === 1 ? executions[0].tests?.verdict : '',
    body: () =>
      executions.map((/** @type {Message} */ each) => [
        executions.length > 1 && h('h3.mono', each.candidate_id),
        executionView(each),
      ]),
  }),
  ProjectTested: ({ request, response }) =>
    request.only_sort
      ? { title: 'Changes sorted', remark: 'Into code and tests' }
      : { title: 'Tests', remark: testCounts(response), body: () => testFailures(response) },
  Judgement: ({ response }) => ({
    title: 'Judgement',
    remark: sentence(reasonInWords(response.reasons[0] ?? '')),
    body: () => ranking(response),
  }),
  ArtifactEvaluation: ({ response, code, verifier_failure: failure }) => ({
    title: 'Execution',
    remark: failure || (response?.execution && executionSummary(response.execution)),
    body: () => [code && listing('Program', code), response?.execution && executionView(response.execution)],
  }),
  SuiteRef: ({ name, test_count: count }) => ({ title: 'Suite stored', remark: `${name}, ${plural(count, 'test')}` }),
  SearchCandidate: ({ id, notes, verdict }) => ({ title: `Candidate ${id}`, remark: notes, verdict }),
  TrialSetback: ({ cause }) => ({ title: 'System failure', remark: sentence(cause) }),
  TrialScored: ({ trial, message }) => ({ title: 'Trial', remark: `${trial.task_id}, ${trial.mode}: ${message}` }),
};

/** @param {Message} event @param {string} start when the run was created @returns {HTMLElement} */
export function timelineEntry(event, start) {
  const type = typeOf(event.payload);
  const { title, remark, verdict, body } = STEPS[type]?.(event.payload, event) ?? {
    title: capital(type.replace(/\B[A-Z]/g, ' $&').toLowerCase()),
  };
  const summary = [
    punch(VERDICTS[verdict ?? ''] ?? OUTCOMES['-'], VERDICTS[verdict ?? '']?.label ?? `Step ${event.seq}`),
    h(
      'span.step',
      h('b', title),
      h('span.mono.muted', enumsInWords(event.key)),
      remark && h('span.step-remark', remark.split('\n')[0]),
    ),
    h('span.step-time', `+${duration(Math.max(Date.parse(event.time) - Date.parse(start), 0) / 1000)}`),
  ];
  const raw = () => recordView(`event ${event.seq}`, event);
  return h(
    'li',
    disclosure(summary, () => (body ? [body(), disclosure('The event as recorded', raw)] : raw())),
  );
}
