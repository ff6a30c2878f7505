// Have jest report each test. If the project has a results processor of its own, jest's summary has to do.
const { hasArgument, isRunner, projectSets, wantedFiles, attach } = require("./enso_probe.cjs");

function hasOwn(setting) {
  if (hasArgument(new RegExp(`^--${setting}`))) return true;
  return projectSets(setting, /^(package\.json|jest\.config\.\w+)$/);
}

if (isRunner(/\/(\.bin\/jest|jest(-cli)?\/bin\/jest(\.js)?)$/) && !hasOwn("testResultsProcessor")) {
  const flags = [`--testResultsProcessor=${__dirname}/jest_results.cjs`];
  if (wantedFiles().length && !hasOwn("filter")) flags.push(`--filter=${__dirname}/jest_filter.cjs`);
  attach("jest", flags);
}
