nodes:
  - {id: release, type: script, run: [release]}
policies:
  - {step: release}
  - {step: release, require: approval}
  - {step: [release], requires: []}
  - release requires approval
