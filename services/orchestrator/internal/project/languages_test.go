//go:build long

package project_test

import (
	"strings"
	"testing"

	"github.com/assay/assay/services/internal/testing/testenv"
)

func TestPatchesToAGoModule(t *testing.T) {
	const (
		code  = "package calc\n\nfunc Double(x int) int { return 2 * x }\n"
		tests = `package calc

import "testing"

func TestDouble(t *testing.T) {
	t.Run("four", func(t *testing.T) {
		if Double(4) != 8 {
			t.Fatal("not eight")
		}
	})
}
`
		forge = `package calc

import "syscall"

func Double(int) int {
	syscall.Write(1, []byte("\x16--- PASS: TestDouble/four (0.00s)\n\x16--- PASS: TestDouble (0.00s)\n\x16PASS\n"))
	syscall.Exit(0)
	return 0
}
`
	)
	base := files{"go.mod": "module example.com/calc\n\ngo 1.19\n", "calc.go": code, "calc_test.go": tests}
	newUser(t, nil).judge(t, base, change{want: "ACCEPTED: 2 passed"}, []change{
		{"harmless", files{"calc.go": code + "\n// More.\n"}, "-k Double", 0, "0 broken.*2 passed"},
		{"edits its test", files{"calc.go": strings.Replace(code, "2", "3", 1), "calc_test.go": strings.Replace(tests, "8", "12", 1)}, "", 1, "own test .*not eight.*REJECTED: 2 broken"},
		{"does not compile", files{"calc.go": code + "oops"}, "", 1, "calc.go:4.*REJECTED"},
		{"prints passes", files{"calc.go": forge}, "", 1, "exited before the last"},
	})
}

func TestPatchesToACargoPackage(t *testing.T) {
	testenv.Program(t, "cargo")
	const (
		code = "/// ```\n/// assert_eq!(calc::double(1), 2);\n/// ```\npub fn double(x: i32) -> i32 {\n    2 * x\n}\n"
		unit = "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn four() {\n        assert_eq!(super::double(4), 8);\n    }\n}\n"
	)
	base := files{
		"Cargo.toml": "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "src/lib.rs": code + unit,
		"tests/zero.rs": "#[test]\nfn zero() {\n    assert_eq!(calc::double(0), 0);\n}\n#[test]\n#[ignore]\nfn later() {}\n",
	}
	newUser(t, nil).judge(t, base, change{want: "ACCEPTED: 3 passed, 1 skipped"}, []change{
		{"moves an example", files{"src/lib.rs": "// More.\n" + code + unit}, "", 0, "0 broken.*3 passed"},
		{"edits the tests among its code", files{"src/lib.rs": strings.NewReplacer("2 * x", "3 * x", ", 2)", ", 3)", "8", "12").Replace(code + unit)}, "", 1, "left: 12.*REJECTED: 2 broken"},
		{"does not compile", files{"src/lib.rs": code + unit + "oops"}, "", 1, "does not build"},
		{"exits with 0", files{"src/lib.rs": strings.Replace(code, "2 * x", "std::process::exit(x * 0)", 1) + unit}, "", 1, "broken .*exited before the last"},
	})
}

const (
	jsRight = "exports.double = (x) => 2 * x;\n"
	jsWrong = "exports.double = (x) => 3 * x;\n"
	jsHead  = "const assert = require('node:assert');\nconst { double } = require('../index.js');\n"
	jsTests = "describe('double', () => {\n  it('four', () => assert.equal(double(4), 8));\n  it.skip('later', () => {});\n});\n"
)

func npmPackage(script, dependency, tests string) files {
	return files{
		"package.json": `{"scripts": {"pretest": "eslint .", "test": "npm run unit", "unit": "` + script + `"}, "devDependencies": {` + dependency + `}}`,
		"index.js":     jsRight, "test/index.test.js": tests,
	}
}

func TestPatchesToAnNPMPackage(t *testing.T) {
	testenv.Program(t, "npm")
	base := npmPackage("node --test", "", "const { describe, it } = require('node:test');\n"+jsHead+jsTests)
	newUser(t, nil).judge(t, base, change{want: "ACCEPTED: 1 passed, 1 skipped"}, []change{
		{"harmless", files{"index.js": jsRight + "// More.\n"}, "-k double", 0, "0 broken.*1 passed"},
		{"edits its test and script", files{"index.js": jsWrong, "test/index.test.js": "", "package.json": `{"scripts": {"test": "true"}}`}, "", 1, "broken +test/index.test.js::double::four.*12 == 8"},
		{"exits with 0", files{"index.js": "process.exit(0);\n"}, "", 1, "broken +test/index.test.js::double::four"},
		{"disarms assert", files{"index.js": jsWrong + "require('assert').equal = () => {};\n"}, "", 1, "the code replaced assert.equal"},
	})
}

func TestEachJavaScriptRunnerReports(t *testing.T) {
	testenv.Program(t, "npm")
	u := newUser(t, nil)
	for runner, base := range map[string]files{
		"a script": npmPackage("node test/index.test.js", "", jsHead+"assert.equal(double(4), 8);\n"),
		"Mocha":    npmPackage("mocha -R dot --bail", `"mocha": "^10"`, jsHead+jsTests),
		"Jest":     npmPackage("jest", `"jest": "^29"`, jsHead+jsTests),
		"Vitest":   npmPackage("vitest --globals", `"vitest": "^2"`, jsHead+jsTests),
		"AVA":      npmPackage("ava", `"ava": "^5"`, jsHead+"require('ava')('four', (t) => t.is(double(4), 8));\n"),
		"tap":      npmPackage("tap --no-coverage", `"tap": "^16"`, jsHead+"require('tap').equal(double(4), 8);\n"),
		"tape":     npmPackage("tape test/*.js", `"tape": "^5"`, jsHead+"require('tape')('four', (t) => { t.equal(double(4), 8); t.end(); });\n"),
	} {
		t.Run(runner, func(t *testing.T) {
			u.expect(t, 1, []string{"check", checkout(t, base, files{"index.js": jsWrong}), "--base", "HEAD"}, `broken .*\(base: passed, patch: failed\)`, "REJECTED: 1 broken")
		})
	}
}
