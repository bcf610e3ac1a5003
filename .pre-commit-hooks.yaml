- id: basecoat-check
  name: basecoat check
  description: Validate the staged memories, instructions and agents, and run the guards on what is staged.
  entry: basecoat check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: basecoat-guard
  name: basecoat guard
  description: Run the guards on the commit's subject and on what it adds, less those that its message excuses.
  entry: basecoat guard --commit-msg
  language: python
  always_run: true
  stages: [commit-msg]
  minimum_pre_commit_version: 3.2.0

- id: basecoat-promote
  name: basecoat promote
  description: Move memories by their use and compile the prompt; with `promote.writer` set to ci, only check it.
  entry: basecoat promote --hook
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0
