// Puts the API's own names into words: fields, enum values, refusals and the Judge's reasons.

/** @param {string} name a field's name or path, such as `settings.task_ids[0]` @returns {string} */
export function fieldInWords(name) {
  const last =
    name
      .replace(/\[[^\]]*\]/g, '')
      .split('.')
      .at(-1) ?? '';
  return last
    .replace(/\B[A-Z]/g, ' $&')
    .replaceAll('_', ' ')
    .toLowerCase();
}

const ENUM_VALUE =
  /\b(?:ANCHOR_POLICY|FAILURE_KIND|REPAIR_METHOD|REVIEW_ENDING|RUN_STATE|SEARCH_MOVE|TASK_KIND|TEST_STYLE|CAUSE|COMPARISON|DIRECTION|ENDING|FAULT|MODE|RELATION|REPRODUCTION|ROLE|RULE|SEVERITY|VERDICT|VISIBILITY)_([A-Z_]+)\b/g;

/** @param {string} text @returns {string} the text, with each of the API's enum values as plain words */
export function enumsInWords(text) {
  return text.replace(ENUM_VALUE, (_, value) => value.replaceAll('_', ' ').toLowerCase());
}

/** @param {string} message why the server refused a request @returns {string} */
export function refusalInWords(message) {
  const unreadable = message.match(/^proto:.*invalid value for \w+ field (\w+): (.*)/s);
  if (unreadable) return `${fieldInWords(unreadable[1])} can’t be ${unreadable[2]}`;
  const parameter = message.match(/^(?:parsing (?:field|list)|type mismatch, parameter:) "?(\w+)/);
  if (parameter) return `the address has a wrong value for ${fieldInWords(parameter[1])}`;
  if (message.startsWith('proto:')) return 'the server could not read the request. Reload the page, and try again';
  const rule = message.match(/^([a-z][\w.[\]]*): (?:value |repeated value )?((?:must|does not|length|is required).*)/s);
  if (!rule) return message;
  return `${fieldInWords(rule[1])} ${rule[2].replace(/^does not match regex pattern.*/s, 'is not valid')}`;
}

/** What a flow's own facts mean when they are true and false, and when both candidates are so. @type {Record<string, string[]>} */
const FACTS = {
  parses: ['it is valid Python', 'it is not valid Python', 'both are valid Python', 'neither is valid Python'],
  own_checks: [
    'it passes its own checks',
    'it fails its own checks',
    'both pass their own checks',
    'both fail their own checks',
  ],
  cured: [
    'it cures the findings',
    'it does not cure the findings',
    'both cure the findings',
    'neither cures the findings',
  ],
};
/** @type {Record<string, string>} */
const SUITES = {
  tests: 'your tests',
  generated: 'the model’s checks',
  examples: 'the visible examples',
  hidden: 'the hidden tests',
};

/** The record keeps the Judge's own words, in which observations go by their names. @param {string} reason @returns {string} */
export function reasonInWords(reason) {
  const share = (/** @type {string} */ value) => `${Number((Number(value) * 100).toFixed(1))}%`;
  return reason
    .replace(/\b(?:failing_tests|changed_lines)\b/g, fieldInWords)
    .replace(
      /\b(parses|own_checks|cured) is (true|false)(, but must be \w+)?/g,
      (_, name, value) => FACTS[name][value === 'true' ? 0 : 1],
    )
    .replace(/\bequal on (parses|own_checks|cured) \((\d)\)/g, (_, name, value) => FACTS[name][value === '1' ? 2 : 3])
    .replace(
      /\b(better|worse) on (parses|own_checks|cured) \([^)]*\)/g,
      (_, how, name) => `${FACTS[name][how === 'better' ? 0 : 1]}, unlike the other`,
    )
    .replace(
      /\bon (tests|generated|examples|hidden) \(([^)]*)\)/g,
      (_, name, values) => `on ${SUITES[name]} (${values.replace(/[\d.]+/g, share)})`,
    )
    .replace(/\b(tests|generated|examples|hidden)(?=: (passed|no test))/g, (_, name) => SUITES[name]);
}
