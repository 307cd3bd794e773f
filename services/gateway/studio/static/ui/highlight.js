// Colours source code, line by line.
import { h } from '../lib/dom.js';
import hljs from '../third_party/highlight/es/core.min.js';
import cpp from '../third_party/highlight/es/languages/cpp.min.js';
import go from '../third_party/highlight/es/languages/go.min.js';
import java from '../third_party/highlight/es/languages/java.min.js';
import json from '../third_party/highlight/es/languages/json.min.js';
import python from '../third_party/highlight/es/languages/python.min.js';
import rust from '../third_party/highlight/es/languages/rust.min.js';
import typescript from '../third_party/highlight/es/languages/typescript.min.js';

/** @import {Child} from '../lib/dom.js' */
/** @typedef {'source' | 'json' | 'text'} Language */

/** C is coloured as C++, and JavaScript as TypeScript. */
const WITH_BRACES = { cpp, go, java, rust, typescript };
for (const [name, grammar] of Object.entries({ python, json, ...WITH_BRACES })) hljs.registerLanguage(name, grammar);

/** A candidate does not say its language, so source is Python unless a line ends as only the others' do. */
const NOT_PYTHON = /^[^#\n]*(?:\)[^\n:=,#]*\{|\);|=> \{|\): [\w[\]]+ \{)$/m;

/** Longer sources and lines stay plain, since colouring them could stall the page. */
const MAX_CHARACTERS = 60_000;
const MAX_LINE = 2_000;

/** @type {Record<string, string>} */
const ENTITIES = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&#x27;': "'" };

/** @param {string} source @returns {string[]} */
export function linesOf(source) {
  return source.replace(/\r?\n$/, '').split(/\r?\n/);
}

/** @param {string[]} source its lines @param {Language} language @returns {Child[]} the content of each line */
export function highlight(source, language) {
  const text = source.join('\n');
  if (language === 'text' || text.length > MAX_CHARACTERS || source.some((line) => line.length > MAX_LINE))
    return source;

  const coloured =
    language === 'source' && NOT_PYTHON.test(text)
      ? hljs.highlightAuto(text, Object.keys(WITH_BRACES))
      : hljs.highlight(text, { language: language === 'source' ? 'python' : language, ignoreIllegals: true });
  // The library gives escaped text in nested spans. That is read as tokens, and never parsed as HTML.
  const tokens = coloured.value.matchAll(/<span class="([\w-]+)[^>]*>|<\/span>|\n|[^<\n]+/g);
  /** @type {Child[][]} */
  const lines = [[]];
  const scopes = [];
  for (const [token, scope] of tokens) {
    if (scope) scopes.push(scope);
    else if (token === '</span>') scopes.pop();
    else if (token === '\n') lines.push([]);
    else {
      const plain = token.replace(/&[^;]+;/g, (/** @type {string} */ entity) => ENTITIES[entity]);
      lines.at(-1)?.push(scopes.length ? h(`span.${scopes.at(-1)}`, plain) : plain);
    }
  }
  return lines;
}
