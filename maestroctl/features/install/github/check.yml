# Checks each pull request. `./maestro install --ci github` wrote this, and keeps your edits. See "CI" in Maestro's manual.
name: %CHECK%

on: pull_request

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  workflows:
    name: %CHECK% workflows
    runs-on: ubuntu-latest
    timeout-minutes: 15
    defaults:
      run:
        shell: bash
        working-directory: %FOLDER%
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false
      - run: ./maestro validate --format github
      - run: ./maestro test
        if: ${{ !cancelled() }}

  # Fails unless a run saw exactly this code. It runs nothing of the pull request's.
  proof:
    name: %CHECK% proof
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - name: Check out the engine and the signers, which a pull request cannot change
        uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          path: trusted
          persist-credentials: false
      - name: Check out the head, since a merge with the base is other code
        uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: proposed
          fetch-depth: 31 # to name the files that differ
          persist-credentials: false
      - name: Verify
        env:
          PROJECT: %FOLDER%
          REQUIRE: ${{ vars.MAESTRO_REQUIRE || 'approval.approve' }} # with `done`, a run needs no gate
          QUORUM: ${{ vars.MAESTRO_QUORUM || 1 }}
        run: |
          trusted=trusted/$PROJECT
          if [ ! -f "$trusted/maestro" ]; then
            echo "The default branch has no Maestro yet, so nothing can check this pull request." | tee -a "$GITHUB_STEP_SUMMARY"
            exit 1
          fi
          read -r -d '' -a required <<< "$REQUIRE" || true
          flags=("${required[@]/#/--require=}")
          if [ -f "$trusted/.maestro/allowed_signers" ]; then
            flags+=(--signers="$trusted/.maestro/allowed_signers" --quorum="$QUORUM")
          fi
          "$trusted/maestro" verify --root="proposed/$PROJECT" --commit=HEAD "${flags[@]}" --format=markdown >> "$GITHUB_STEP_SUMMARY"
