// Why the Judge chose as it did.
import { h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { reasonInWords } from '../lib/wording.js';
import { bullets, section } from '../ui/layout.js';

/** @import {Message} from '../lib/api.js' */
/** @import {Child} from '../lib/dom.js' */

/** @param {Message} decision @returns {string} */
function title({ key, selected_id: winner, verdict }) {
  const [subject, step] = key.split('/');
  if (step === 'keep')
    return winner.startsWith(subject) ? `${winner} is the new best` : `${subject} is no better than ${winner}`;
  if (step === 'weigh') return `${winner} is the best-supported fix`;
  if (step === 'accept')
    return `${subject} is ${verdict === 'VERDICT_ACCEPTED' ? 'accepted' : 'not accepted'} on the visible evidence`;
  return `${winner} is selected`;
}

/** @param {Message[]} decisions @returns {Child} */
export function decisionList(decisions) {
  const item = (/** @type {Message} */ decision) =>
    h('li', h('h3', title(decision)), bullets(decision.reasons.map(reasonInWords).map(sentence)));
  return decisions.length > 0 && section('The Judge’s reasons', null, h('ol.decisions', decisions.map(item)));
}
