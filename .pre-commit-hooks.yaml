- id: enso-conventions
  name: enso conventions
  description: Hold what a change brings in to the rules in the project's convention docs.
  entry: enso conventions --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
