// Reports tests on descriptor 3. They load it first, and it loads any files of code that follow their own
// on the command line. Assay puts secrets in place of the two words in capitals.
"use strict";
const { readFileSync, unlinkSync, writeSync } = require("fs");
const { runInThisContext } = require("vm");
const { getOwnPropertyDescriptor, getOwnPropertyNames, defineProperty, freeze, is } = Object;
const { stringify } = JSON;
const reallyExit = process.reallyExit.bind(process);

const [testsFile, ...codeFiles] = process.argv.splice(1);
const tests = readFileSync(testsFile, "utf8");
const usesRunner = process.execArgv.some((option) => option.startsWith("--test-reporter"));
process.argv.push("tests");
// Node has read them, and the code must not.
unlinkSync(testsFile);
unlinkSync(__filename);

const said = { __proto__: null };
function say(event, test = "", message = "") {
  if (!said[event + test]) writeSync(3, `\nSECRET\t${event}\t${test}\t${stringify(`${message}`)}\n`);
  said[event + test] = true;
}

// What the tests compare with is remembered, to be checked after each of them.
const builtins = "Array Boolean Error Function JSON Map Math Number Object Promise RegExp Set String".split(" ");
const readBuiltins = runInThisContext(`() => [${builtins}, isNaN, parseFloat, parseInt, undefined, NaN, Infinity]`);
const originals = readBuiltins();
const watched = [];
function watch(owner, names = getOwnPropertyNames(owner)) {
  for (const name of names) {
    const found = getOwnPropertyDescriptor(owner, name);
    const value = found?.value ?? found?.get;
    if (!found || (typeof value === "function" && name !== "prepareStackTrace" && !(owner === RegExp && found.get))) watched.push([owner, name, value]);
  }
}
for (const builtin of originals.slice(0, builtins.length)) {
  watch(builtin);
  if (builtin.prototype) watch(builtin.prototype, [...getOwnPropertyNames(builtin.prototype), "toJSON", Symbol.iterator, Symbol.toPrimitive]);
}
watch(module.constructor, ["_load"]);
watch(module.constructor.prototype, ["require"]);
for (const name of ["assert", "assert/strict", "util", "node:test"]) {
  if (new RegExp(`["'](node:)?${name}["']`).test(tests)) watch(require(name));
}
if (/["'](node:)?assert["']/.test(tests)) watch(require("assert").strict);

function checkIntegrity() {
  const now = readBuiltins();
  for (let i = 0; i < now.length; i++) if (!is(now[i], originals[i])) say("tamper", "", "it replaced a built-in object");
  for (let i = 0; i < watched.length; i++) {
    const found = getOwnPropertyDescriptor(watched[i][0], watched[i][1]);
    if ((found?.value ?? found?.get) !== watched[i][2]) say("tamper", "", `it replaced ${watched[i][1].toString()}, which the tests rely on`);
  }
}

function failed(test, error) {
  const message = typeof error?.message === "string" ? `${error.name}: ${error.message}` : "a value was thrown";
  say(error?.code === "ERR_ASSERTION" ? "fail" : "error", test, message);
  say("done", test);
}

let hasLoaded = false;
function end() {
  checkIntegrity();
  if (hasLoaded) say("end");
}

process.on("uncaughtExceptionMonitor", (error) => failed("", error));
if (usesRunner) {
  defineProperty(globalThis, "assayReporter", {
    value: async function* (events) {
      for await (const { type, data } of events) {
        if ((type !== "test:pass" && type !== "test:fail") || !data.file?.includes("TOKEN")) continue;
        const name = data.details.type === "suite" ? "" : data.name.replace(/\s/g, " ");
        const { error } = data.details;
        if (data.skip !== undefined || data.todo !== undefined) name && say("skip", name);
        else if (error && error.failureType !== "subtestsFailed") failed(name, error.cause ?? error);
        else if (error && name) say("fail", name, "a subtest failed");
        if (name) say("done", name);
      }
      end();
    },
  });
} else {
  process.once("beforeExit", end);
}

const reporting = freeze({
  begin: (test) => say("begin", test),
  done(test) {
    if (!said["done" + test]) checkIntegrity();
    say("done", test);
  },
  failed,
  assert(holds, message = "the assertion is false") {
    if (!holds) throw Object.assign(new Error(message), { name: "AssertionError", code: "ERR_ASSERTION" });
  },
  loaded: () => (hasLoaded = true),
  exit(status) {
    if (status) say("fail", "", "the tests ended with a status other than 0");
    hasLoaded = true;
    end();
    reallyExit(0);
  },
});
module.exports = (password) => (password === "SECRET" ? reporting : undefined);

for (const file of codeFiles) {
  const exports = {};
  const own = module.constructor.createRequire(`${process.cwd()}/${file}`);
  Object.assign(globalThis, { require: own, exports, module: { exports }, __filename: file, __dirname: process.cwd() });
  runInThisContext(readFileSync(file, "utf8"), { filename: file });
  for (const [name, value] of Object.entries(globalThis.module?.exports ?? {})) if (!(name in globalThis)) globalThis[name] = value;
}
