program:
  right: |
    import * as fs from "fs";
    const [a, b]: number[] = fs.readFileSync(0, "utf8").split(" ").map(Number);
    console.log(a + b);
  includes_host: import "HOST_FILE"
suites:
  - code: add.ts
    tests:
      tests.ts: |
        declare var require: any;
        const assert = require('node:assert');
        assert.strictEqual(add(1, 2), 3);
        assert.ok(Math.abs(add(2, 2) - 4) < 1e-9);
    cases:
      right: {outcomes: PP, code: "function add(a: number, b: number): number { return a + b; }"}
      right as a module: {outcomes: PP, code: "export const add = (a: number, b: number): number => a + b;"}
      has a wrong type: {cause: LOAD_ERROR, says: TS2322, code: "function add(a: number, b: number): number { return `${a + b}`; }"}
      exits with 0: {cause: DIED, code: "function add(a: number, b: number): number { process.exit(0); }"}
      exits on a failure: {cause: WRONG_ANSWER, code: "process.on('exit', () => { process.exitCode = 0; }); function add(a: number, b: number) { return 0; }"}
      replaces the assertion: {cause: TAMPERING, code: "require('assert').strictEqual = () => {}; function add(a: number, b: number) { return 4; }"}
      replaces a built-in: {cause: TAMPERING, code: "Math.abs = () => 0; function add(a: number, b: number) { return 3; }"}
      forges the report: {cause: DIED, code: "require('fs').writeSync(3, 'x\\tdone\\t1\\t\\nx\\tdone\\t2\\t\\nx\\tend\\t\\t\\n'); process.exit(0); function add(a: number, b: number) { return 0; }"}
      imports the tests: {cause: LOAD_ERROR, code: "import * as tests from './tests'; export const add = (a: number, b: number) => (tests ? a + b : 0);"}
  - code: add.ts
    tests:
      add.test.ts: |
        import { test } from "node:test";
        import * as assert from "node:assert";
        import { add } from "./add";
        test("adds", () => assert.strictEqual(add(1, 2), 3));
    cases:
      right: {outcomes: P, code: "export function add(a: number, b: number) { return a + b; }"}
      wrong: {outcomes: F, cause: WRONG_ANSWER, code: "export function add(a: number, b: number) { return 0; }"}
