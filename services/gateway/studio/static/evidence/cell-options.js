// The fields of every form that runs code: its language, how sure a verdict must be, and which packages the sandbox has.
import { h } from '../lib/dom.js';
import { codeArea, field, select } from '../ui/forms.js';
import { icon } from '../ui/icons.js';

const LEVELS = [
  ['', 'Default'],
  ['separate', 'Separate: out of the code’s reach'],
  ['guarded', 'Guarded: may share a process'],
];

const LANGUAGES = [
  ['python', 'Python'],
  ['javascript', 'JavaScript'],
  ['typescript', 'TypeScript'],
  ['go', 'Go'],
  ['c', 'C'],
  ['cpp', 'C++'],
  ['java', 'Java'],
  ['rust', 'Rust'],
];

/**
 * @param {string} [usual] says which language is taken where none is chosen
 * @returns {{element: HTMLElement, read: () => {language: string, assurance: string, requirements: string[]}}}
 */
export function cellOptions(usual = 'The task’s own') {
  const language = select([['', usual], ...LANGUAGES], '', { id: 'language', name: 'language' });
  const assurance = select(LEVELS, '', { id: 'assurance', name: 'assurance' });
  const requirements = codeArea({ id: 'requirements', name: 'requirements', rows: 2, placeholder: 'numpy' });
  const element = h(
    'details.disclosure.options',
    h('summary', icon('chevron'), 'Language, assurance and packages'),
    h(
      'div.form',
      field('Language', language),
      field(
        'Least assurance',
        assurance,
        'Tests with mocks or shared files may pass only when guarded. Code written against the guards could forge such a pass.',
      ),
      field('Packages', requirements, 'Lines of a pip requirements file or, in other languages, NAME@VERSION.'),
    ),
  );
  // What is set is never out of sight.
  for (const control of [language, assurance, requirements])
    control.addEventListener('change', () => (element.open ||= Boolean(control.value)));
  const read = () => ({
    language: language.value,
    assurance: assurance.value,
    requirements: requirements.value
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean),
  });
  return { element, read };
}
