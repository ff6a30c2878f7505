// Have vitest report each test. If the project's settings choose the reporters, vitest's summary has to do.
const { hasArgument, isRunner, projectSets, wantedFiles, attach } = require("./enso_probe.cjs");

// vitest runs whatever any of its filters matches, so ours would widen a command that has its own.
function mayHaveFilters() {
  return hasArgument(/^(?!-|run$)/);
}

// Return the arguments that select the wanted files, which may all be another package's or runner's.
function selection() {
  const files = mayHaveFilters() ? [] : wantedFiles();
  if (!files.length || hasArgument(/^--(no-)?pass-?with/i)) return files;
  return [...files, "--passWithNoTests"];
}

if (isRunner(/\/(\.bin\/vitest|vitest\/vitest\.mjs)$/)) {
  const ours = [`--reporter=${__dirname}/vitest_reporter.mjs`, ...selection()];
  if (hasArgument(/^--reporter/)) {
    attach("vitest", ours);
  } else if (!projectSets("reporters", /^vite(st)?\.config\.\w+$/)) {
    attach("vitest", ["--reporter=default", ...ours]);
  }
}
