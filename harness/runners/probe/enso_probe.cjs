// What the *_preload.cjs scripts share. They are loaded into each Node that a check starts, of any version,
// and must leave alone whatever isn't their runner.
const fs = require("fs");
const path = require("path");

const reportFile = process.env.ENSO_PROBE_REPORT;
const isNodeTestFile = Boolean(process.env.NODE_TEST_CONTEXT);
const suite = `${process.pid}-${Date.now()}`;
const RUNS_NO_TESTS = /^(-h|-v|--help|--version|--listTests|--showConfig|--clearCache|--init|list|bench|init)$/;

function appendLine(file, facts) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.appendFileSync(file, JSON.stringify({ suite, ...facts }) + "\n", { mode: 0o600 });
}

function hasArgument(pattern) {
  return process.argv.slice(2).some((argument) => pattern.test(argument));
}

// Return whether this process is the runner at such a path, started by a check in order to run tests.
function isRunner(pathPattern) {
  if (!reportFile || isNodeTestFile) return false;
  return pathPattern.test(process.argv[1] || "") && !hasArgument(RUNS_NO_TESTS);
}

// Return whether a file with such a name has this setting, which a flag of ours would override.
function projectSets(setting, namePattern) {
  const files = fs.readdirSync(".").filter((name) => namePattern.test(name));
  return files.some((name) => fs.readFileSync(name, "utf8").includes(setting));
}

// Return the real paths of the only test files that need to run. With none, all must.
function wantedFiles() {
  const { root, only = [] } = JSON.parse(process.env.ENSO_PROBE_DEPARTURES || "{}");
  const files = new Set(only.map((test) => path.resolve(root, test.split("::")[0])));
  return [...files].filter((file) => fs.existsSync(file)).map((file) => fs.realpathSync(file));
}

// Give the runner these flags, and give what they load `process.ensoProbe` to report with.
function attach(runner, flags) {
  delete process.env.ENSO_PROBE_REPORT; // A runner that a test starts may fail on purpose.
  process.ensoProbe = (facts) => appendLine(reportFile, facts);
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...flags);
  process.ensoProbe({ runner });
}

module.exports = {
  reportFile,
  isNodeTestFile,
  appendLine,
  hasArgument,
  isRunner,
  projectSets,
  wantedFiles,
  attach,
};
