name: reviewproof gate
description: Fail a pull request that makes an AI code reviewer worse.
inputs:
  baseline:
    description: The reviewer to beat, by its name in the config.
    required: true
  candidate:
    description: The reviewer that the pull request changes.
    required: true
  budget:
    description: Stop once this many dollars are spent.
    required: true
  benchmark:
    description: The benchmark's folder.
    default: reviewproof-bench
  config:
    description: The config file.
    default: reviewproof.toml
  margin:
    description: The points of pass rate that don't matter.
    default: "10"
  extras:
    description: Extras to install, such as google or bedrock, with spaces between them.
    default: ""
outputs:
  page:
    description: The path of the HTML report.
    value: ${{ runner.temp }}/reviewproof/report.html
runs:
  using: composite
  steps:
    - name: Install reviewproof
      shell: bash
      env:
        EXTRAS: ${{ inputs.extras }}
      run: |
        read -ra extras <<<"$EXTRAS"
        "$GITHUB_ACTION_PATH/scripts/setup" "${extras[@]/#/--extra=}"
    - name: Fetch the reviewed commits
      shell: bash
      run: |
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git fetch --quiet --unshallow origin '+refs/heads/*:refs/remotes/origin/*'
        fi
        git fetch --quiet origin '+refs/pull/*/head:refs/pull/*/head'
        mkdir -p "$RUNNER_TEMP/reviewproof/repos/${GITHUB_REPOSITORY%/*}"
        ln -sfn "$GITHUB_WORKSPACE" "$RUNNER_TEMP/reviewproof/repos/$GITHUB_REPOSITORY"
    - name: Run both reviewers, and compare them
      shell: bash
      env:
        BASELINE: ${{ inputs.baseline }}
        CANDIDATE: ${{ inputs.candidate }}
        BUDGET: ${{ inputs.budget }}
        BENCHMARK: ${{ inputs.benchmark }}
        CONFIG: ${{ inputs.config }}
        MARGIN: ${{ inputs.margin }}
      run: |
        reviewproof() { "$GITHUB_ACTION_PATH/.venv/bin/reviewproof" "$@" --config "$CONFIG"; }
        # Exit 3 means that work remains, which the comparison then says.
        reviewproof run "$BENCHMARK" --repos "$RUNNER_TEMP/reviewproof/repos" --budget "$BUDGET" ||
          [ $? = 3 ]
        reviewproof report "$BENCHMARK" --output "$RUNNER_TEMP/reviewproof/report.html"
        reviewproof compare "$BENCHMARK" "$BASELINE" "$CANDIDATE" --fail-if-worse \
          --margin "$MARGIN" --format markdown >>"$GITHUB_STEP_SUMMARY"
