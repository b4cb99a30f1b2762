- id: toerail-check
  name: toerail check
  description: Find what in this repository would run, or loosen the rules, when a coding agent opens it.
  entry: toerail check --skip-git-dir .
  language: golang
  pass_filenames: false
  always_run: true

- id: toerail-check-system
  name: toerail check
  description: The same, with the toerail that is on PATH.
  entry: toerail check --skip-git-dir .
  language: system
  pass_filenames: false
  always_run: true
