// A jest filter that keeps the wanted test files, or all of them if it has none of those.
const { wantedFiles } = require("./enso_probe.cjs");

module.exports = async (files) => {
  const wanted = new Set(wantedFiles());
  const matching = files.filter((file) => wanted.has(file));
  const kept = matching.length ? matching : files;
  // jest 30 reads the paths, and earlier ones read the objects.
  return { filtered: [...kept, ...kept.map((test) => ({ test }))] };
};
