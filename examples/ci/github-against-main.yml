# Compares a pull request's predictions with those of the branch that it would merge into.
# modelquality.yaml has this gate, and absolute limits beside it so that quality cannot erode:
#   - {metric: no_regression, baseline: main.csv}
# git does not hold main.csv, so the verdict calls it not verified: this workflow vouches for it.
name: model quality against main

on:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  gates:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          path: candidate
          fetch-depth: 0
          lfs: true
      # The candidate is a merge commit. Its first parent is exactly what it was merged into,
      # while the event's base.sha can be older. A merge queue may rebase, and names its base.
      - name: Find the commit to compare with
        id: base
        working-directory: candidate
        env:
          BASE: ${{ github.event.merge_group.base_sha || 'HEAD^1' }}
        run: |
          sha=$(git rev-parse "$BASE")
          echo "sha=$sha" >> "$GITHUB_OUTPUT"
      - uses: actions/checkout@v5
        with:
          ref: ${{ steps.base.outputs.sha }}
          path: main
          lfs: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Predict with main's model and main's dependencies
        working-directory: main
        run: |
          python -m venv .venv
          .venv/bin/pip install -r requirements.txt
          .venv/bin/python predict.py --out ../candidate/main.csv
      - name: Predict with the candidate, and gate it
        working-directory: candidate
        env:
          BASE: ${{ steps.base.outputs.sha }}
        run: |
          pip install -r requirements.txt
          python predict.py --out predictions.csv
          pytest --modelquality-require-gates --modelquality-base="$BASE"
