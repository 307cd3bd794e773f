// What an independent reviewer found, and what running its reproducers showed.
import { h } from '../lib/dom.js';
import { capital, sentence, word } from '../lib/format.js';
import { code, listing } from '../ui/code.js';
import { bullets, section } from '../ui/layout.js';
import { hallmark, mark } from '../ui/marks.js';
import { empty, notice } from '../ui/states.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

/** @type {Record<string, import('../ui/marks.js').Mark>} */
const REPRODUCTIONS = {
  REPRODUCTION_REPRODUCED: mark('fail', 'cross', 'Reproduced'),
  REPRODUCTION_NOT_REPRODUCED: mark('idle', 'dash', 'Not reproduced'),
  REPRODUCTION_INVALID: mark('open', 'question', 'Broken reproducer'),
  REPRODUCTION_ALREADY_FAILING: mark('open', 'question', 'Fails on the base too'),
};

/** @param {Message} reviewed a `ReviewedFinding` @returns {HTMLElement} */
function finding({ finding: claim, flagging, reason, reproduction, detail, cured, tests, failure }) {
  return h(
    'div.card.padded.stack',
    h(
      'p.cluster',
      hallmark(flagging ? mark('open', 'alert', 'Flags the solution') : mark('idle', 'dash', 'Below the rule')),
      REPRODUCTIONS[reproduction] && hallmark(REPRODUCTIONS[reproduction]),
      typeof cured === 'boolean' &&
        hallmark(cured ? mark('pass', 'check', 'Cured by the revision') : mark('fail', 'cross', 'Not cured')),
      h('span.muted', `${capital(word(claim.severity, 'SEVERITY'))} severity, confidence ${claim.confidence}`),
    ),
    h('p.as-written', claim.description),
    claim.reproducer &&
      (claim.reproducer_path ? listing(claim.reproducer_path, claim.reproducer) : code(claim.reproducer)),
    bullets(
      tests.map((/** @type {Message} */ test) => [
        h('code', test.id),
        `: ${test.on_base} on the base, ${test.with_patch} with the patch`,
      ]),
    ),
    failure?.message && listing('With the patch', failure.message, 'text'),
    h('p.muted.as-written', [detail, sentence(reason)].filter(Boolean).join(' · ')),
  );
}

/** @param {Message} result a `ReviewResult` @returns {Child} */
export function findings({ findings: all, ending, review_failure: failure, unsandboxed }) {
  const reviewed = !['REVIEW_ENDING_NO_ANSWER', 'REVIEW_ENDING_FAILED_VISIBLE'].includes(ending);
  return section(
    'Review findings',
    capital(word(ending, 'REVIEW_ENDING')),
    unsandboxed && notice('open', h('p', 'An external command took part. It ran outside the sandbox.')),
    failure && notice('open', h('p', `The reviewer’s reply could not be used: ${failure.message}`)),
    all.map(finding),
    !all.length &&
      !failure &&
      empty(reviewed ? 'The reviewer found nothing' : 'Nothing passed the visible tests, so there was no review'),
  );
}
