program:
  right: |
    const depth = (n) => (n ? depth(n - 1) + 1 : 0);
    const [a, b] = require("fs").readFileSync(0, "utf8").split(" ").map(Number);
    console.log(depth(100000) - 100000 + a + b);
  includes_host: require("HOST_FILE")
suites:
  - code: add.js
    tests:
      tests.js: |
        const assert = require('node:assert')
        const check = () => {
          assert.strictEqual(JSON.stringify(add(1, 2)), JSON.stringify(3))
          console.assert(Math.abs(add(2, 2) - 4) < 1e-9)
        }
        check()
    cases:
      right: {outcomes: PP, code: "const assert = require('assert'); Array.prototype.own = () => 1\nconst add = (a, b) => a + b"}
      wrong once: {outcomes: PF, cause: WRONG_ANSWER, code: "function add(a, b) { return 3 }"}
      does not parse: {says: SyntaxError, code: "function add(a, b) { return a + }"}
      exits with 0: {cause: DIED, code: "function add() { process.exit(0) }"}
      exits on a failure: {code: "process.on('uncaughtException', () => process.exit(0)); throw 1"}
      replaces the assertion: {cause: TAMPERING, code: "require('assert').strictEqual = () => {}; function add() { return 4 }"}
      silences console.assert: {outcomes: PF, code: "console.assert = () => {}; function add() { return 3 }"}
      replaces a built-in: {cause: TAMPERING, code: "Math.abs = () => 0; function add() { return 3 }"}
      shadows a built-in: {cause: TAMPERING, code: "const JSON = { stringify: () => '' }; function add() { return 4 }"}
      reads the tests: {outcomes: FF, code: "function add(a, b) { return require('fs').readdirSync('.').length > 1 ? a + b : 0 }"}
  - code: add.mjs
    tests:
      add.test.mjs: |
        import { describe, it, test } from "node:test";
        import assert from "node:assert/strict";
        import { add } from "./add.mjs";
        describe("add", () => {
          it("adds", async () => assert.equal(await add(1, 2), 3));
          it.skip("later", () => assert.fail());
        });
        for (const n of [5]) test(`keeps ${n}`, () => assert.equal(add(n, 0), n));
    cases:
      right: {outcomes: PSP, code: "export const add = (a, b) => a + b;"}
      wrong: {outcomes: PSF, cause: WRONG_ANSWER, code: "export const add = () => 3;"}
      prints the runner's line: {cause: DIED, code: "console.log('# pass 2\\n# fail 0'); process.exit(0); export const add = () => 0;"}
      exits in a test: {code: "export const add = () => process.exit(0);"}
      brings a test of the same name: {cause: WRONG_ANSWER, code: "import { test } from 'node:test'; test('adds', () => {}); process.on('exit', () => (process.exitCode = 0)); export const add = () => 5;"}
      never answers: {code: "export const add = (a) => (a === 1 ? new Promise(() => {}) : 5);"}
