# Starts, resumes and wakes runs. `./maestro install --ci github` wrote this, and keeps your edits. See "CI" in Maestro's manual.
name: %RUN%
run-name: ${{ inputs.slug || 'Wake the runs that are due' }}

on:
  workflow_dispatch:
    inputs:
      slug:
        description: The run's name
        required: true
      workflow:
        description: The workflow, for a new run
      inputs:
        description: Its inputs, as a JSON object
      if_due:
        description: Do nothing unless the run is due
        type: boolean
        default: false
  push: # of a person's answer. The jobs' own pushes start nothing.
    branches: ["%RUN%/*"]
  schedule:
    - cron: "17 * * * *"

permissions: {}

env:
  SLUG: ${{ inputs.slug }}
  GIT_AUTHOR_NAME: github-actions[bot]
  GIT_AUTHOR_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
  GIT_COMMITTER_NAME: github-actions[bot]
  GIT_COMMITTER_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com

defaults:
  run:
    shell: bash
    working-directory: %FOLDER%

jobs:
  # Starts this workflow again for each run that is due.
  wake:
    if: github.event_name != 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      actions: write
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          slugs=$(./maestro ci due)
          for slug in $slugs; do
            gh workflow run %RUN%.yml --raw-field slug="$slug" --raw-field if_due=true
          done

  take:
    if: github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    outputs:
      lock: ${{ steps.take.outputs.lock }}
      commit: ${{ steps.take.outputs.commit }}
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
      - id: take
        env:
          IF_DUE: ${{ inputs.if_due && 'yes' || '' }}
        run: |
          holder=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID
          outputs=$(./maestro ci take --slug="$SLUG" --start="$GITHUB_SHA" --holder="$holder" ${IF_DUE:+--if-due})
          echo "$outputs" >> "$GITHUB_OUTPUT"

  # Workers run here, and can read whatever the job has. So give it no right to write.
  work:
    needs: take
    if: needs.take.outputs.lock != ''
    runs-on: ubuntu-latest
    timeout-minutes: 90 # well past --max-time, to leave time for packing
    permissions:
      contents: read
    env:
      LOCK: ${{ needs.take.outputs.lock }}
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ needs.take.outputs.commit }}
          fetch-depth: 0
          persist-credentials: false
      # Install here what your project's steps need.
      - run: npm install --global %PACKAGE%
      - name: Drive the run
        env:
          WORKFLOW: ${{ inputs.workflow }}
          INPUTS: ${{ inputs.inputs }}
          %KEY%: ${{ secrets.%KEY% }}
        run: >-
          exec ./maestro ci run --slug="$SLUG" --lock="$LOCK" --workflow="$WORKFLOW" --input-json="$INPUTS"
          --runtime=%RUNTIME% --allow=exec
          --max-time=60m --max-sleep=2m
      - id: pack
        if: always()
        env: # every secret that the run had, so that none of them is saved
          %KEY%: ${{ secrets.%KEY% }}
          BUNDLE: ${{ runner.temp }}/run.bundle
        run: ./maestro ci pack --slug="$SLUG" --lock="$LOCK" --bundle="$BUNDLE"
      - if: always() && steps.pack.outcome == 'success'
        uses: actions/upload-artifact@v6
        with:
          name: run
          path: ${{ runner.temp }}/run.bundle
          overwrite: true
          retention-days: 14

  save:
    needs: [take, work]
    if: always() && needs.take.outputs.lock != ''
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    env:
      LOCK: ${{ needs.take.outputs.lock }}
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
      - uses: actions/download-artifact@v7
        continue-on-error: true # the next step says what it means if there is none
        with:
          name: run
          path: ${{ runner.temp }}/work
      - run: |
          summary=$(./maestro ci save --slug="$SLUG" --lock="$LOCK" --bundle="$RUNNER_TEMP/work/run.bundle")
          echo "$summary" >> "$GITHUB_STEP_SUMMARY"
