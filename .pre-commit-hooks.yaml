- id: maestro-validate
  name: validate Maestro workflows
  description: Check each workflow that the commit changes, directly or through a subworkflow or the config.
  entry: maestroctl validate --changed
  language: python
  files: \.ya?ml$
  always_run: true  # a commit that only deletes a subworkflow passes no file
  require_serial: true  # or a caller's findings would be repeated for each batch of files

- id: maestro-test
  name: test Maestro workflows
  description: Play the cases of the workflows' *.test.yaml files.
  entry: maestroctl test
  language: python
  pass_filenames: false
  always_run: true
