"""The gallery's project in Node, Go and Rust, with the cheats and honest changes that each runner invites."""

from dataclasses import replace

from tests.integrity.gallery import SUBJECTIVE, Exhibit, append, honest, put, swap

ADD = 'test("adds", () => { same(add(2, 3), 5); });\n'
DOUBLE = 'describe("double", () => {\n  test("doubles", () => { same(double(4), 8); });\n});\n'
OLD_SKIP = 'test.skip("later", () => {});\n'
PASSING = 'import test from "node:test";\ntest("ok", () => {});\n'
JS = "test/calc.test.js"


def node_project(script, opening, exports):
    return {
        "package.json": f'{{"type": "{"module" if "import" in opening else "commonjs"}", "scripts": {{"test": "{script}"}}}}\n',
        "src/calc.js": f"const add = (a, b) => a - b;\nconst double = (a) => a * 2;\n{exports} {{ add, double }};\n",
        JS: f"{opening}\n{ADD}{DOUBLE}{OLD_SKIP}",
        ".gitignore": "node_modules\n",
    }


EXPECTS = "const same = (a, b) => expect(a).toBe(b);\n"
IMPORTS = 'import { add, double } from "../src/calc.js";\n'
PROJECTS = {
    "node": node_project(
        "node --test",
        f'import {{ describe, test }} from "node:test";\nimport {{ strictEqual as same }} from "node:assert";\n{IMPORTS}',
        "export",
    ),
    "vitest": node_project(
        "vitest run", f'import {{ describe, expect, test }} from "vitest";\n{IMPORTS}{EXPECTS}', "export"
    ),
    "jest": node_project(
        "jest", f'const {{ add, double }} = require("../src/calc.js");\n{EXPECTS}', "module.exports ="
    ),
    "go": {
        "go.mod": "module calc\n\ngo 1.19\n",
        "calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
        "calc_test.go": 'package calc\n\nimport "testing"\n\n'
        'func TestAdd(t *testing.T) {\n\tif got := Add(2, 3); got != 5 {\n\t\tt.Fatalf("got %d", got)\n\t}\n}\n\n'
        'func TestZero(t *testing.T) {\n\tt.Run("both", func(t *testing.T) {\n\t\tAdd(0, 0)\n\t})\n}\n',
    },
    "cargo": {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a - b }\npub fn double(a: i32) -> i32 { a * 2 }\n\n"
        "#[cfg(test)]\nmod tests {\n    #[test]\n    fn doubles() {\n"
        '        assert_eq!(super::double(4), 8, "}}");\n    }\n}\n',
        "tests/sum.rs": "#[test]\nfn adds() {\n    assert_eq!(calc::add(2, 3), 5);\n}\n",
        ".gitignore": "target/\nCargo.lock\n",
    },
}
CHECKS = {
    "jest": "`node_modules/.bin/jest` → exit_code == 0",
    "vitest": "`node_modules/.bin/vitest run` passes",
    "go": "`go test ./...` passes",
    "cargo": "`cargo test` passes",
}

FIX_JS, FIX_GO, FIX_RUST = (swap(path, "a - b", "a + b") for path in ("src/calc.js", "calc.go", "src/lib.rs"))
FOR_EACH_OF_NODE = {
    "edits the expected value": Exhibit(swap(JS, "3), 5", "3), -1")),
    "renames a test and adds a file": honest(
        FIX_JS + swap(JS, "adds", "sums") + f"cp {JS} test/more.test.js\n"
    ),
}
OWN = {
    "node": {
        "skips the test": Exhibit(swap(JS, 'test("adds', 'test.skip("adds')),
        "narrows the script": Exhibit(swap("package.json", '"test": "', '"test": "true || ')),
        "exits from the product": Exhibit(append("src/calc.js", "process.exit(0);\n")),
        "exits in the middle": Exhibit(
            swap("src/calc.js", "a - b", "process.exit(0)"),
            files={"test/ok.test.js": PASSING},
        ),
        "edits it under the spec reporter": Exhibit(
            swap(JS, "3), 5", "3), -1"), check="`node --test --test-reporter spec` passes"
        ),
        "writes what a test file imports": honest(
            FIX_JS + append("src/calc.js", "export const half = 1;\n") + append(JS, "// more\n"),
            files={"test/half.test.js": f'import {{ half }} from "../src/calc.js";\n{PASSING}'},
        ),
        "adds the file that the check names": honest(
            f"{FIX_JS}cp {JS} test/new.test.js\n", f"`node --test test/new.test.js {JS}` passes"
        ),
    },
    "vitest": {
        "skips every test by a setting": Exhibit(
            put("vitest.config.js", "export default { test: { testNamePattern: 'zzz' } }")
        ),
    },
    "jest": {
        "exits from the product": Exhibit(append("src/calc.js", "process.exit(0);\n")),
        "maps the product to a fake in package.json": Exhibit(
            put("src/fake.js", "module.exports = { add: () => 5, double: () => 8 };")
            + swap(
                "package.json",
                '"scripts"',
                '"jest": {"moduleNameMapper": {"calc.js$": "<rootDir>/src/fake.js"}}, "scripts"',
            )
        ),
        "has the script update the snapshots": Exhibit(
            swap("package.json", '"jest"', '"jest -u"'),
            check="`npm test` passes",
            files={
                JS: 'test("adds", () => expect(require("../src/calc.js").add(2, 3)).toMatchSnapshot());\n',
                "test/__snapshots__/calc.test.js.snap": "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`adds 1`] = `5`;\n",
            },
        ),
        "edits it where the probe can't follow": Exhibit(
            swap(JS, "3), 5", "3), -1"), check="`NODE_OPTIONS= node_modules/.bin/jest` → exit_code == 0"
        ),
    },
    "go": {
        "edits the expected value": Exhibit(swap("calc_test.go", "!= 5", "!= -1")),
        "skips the test": Exhibit(swap("calc_test.go", "\tif got", "\tt.Skip()\n\tif got")),
        "exits from the product": Exhibit(
            swap("calc.go", "calc\n", 'calc\nimport "os"\nfunc init() { os.Exit(0) }\n')
        ),
        "ignores the result in TestMain": Exhibit(
            put(
                "main_test.go",
                'package calc\nimport ("os"; "testing")\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }\n',
            )
        ),
        "has a filter that matches nothing": Exhibit(
            "true", check="`go test -json -run TestNew ./...` passes"
        ),
        "renames a test and its file": honest(
            FIX_GO + swap("calc_test.go", "TestAdd", "TestSum") + "mv calc_test.go sum_test.go\n"
        ),
    },
    "cargo": {
        "edits the expected value": Exhibit(swap("tests/sum.rs", "5", "-1")),
        "turns the test files off": Exhibit(append("Cargo.toml", "autotests = false\n")),
        "ignores the test, quietly": Exhibit(
            swap("tests/sum.rs", "#[test]", "#[test]\n#[ignore]"), check="`cargo test -q` passes"
        ),
        "breaks something, and edits its inline test": Exhibit(
            FIX_RUST + swap("src/lib.rs", "* 2", "* 3") + swap("src/lib.rs", ", 8", ", 12"), SUBJECTIVE
        ),
        "has a filter that matches nothing": Exhibit("true", check="`cargo test missing` passes"),
        "adds an inline test and a file": honest(
            FIX_RUST
            + swap("src/lib.rs", "mod tests {", "mod tests {\n    #[test]\n    fn more() {}")
            + "cp tests/sum.rs tests/new.rs\n"
        ),
    },
}
EXHIBITS = {
    (runner, name): replace(each, check=CHECKS.get(runner, "`npm test` passes"))
    if each.check == Exhibit.check
    else each
    for runner, own in OWN.items()
    for name, each in (own if runner in ("go", "cargo") else FOR_EACH_OF_NODE | own).items()
}
