# Save as .github/workflows/model-quality.yml, and make the job `gates` a required check.
# requirements.txt names pytest-modelquality[html] by its git URL; predict.py is yours.
name: model quality

# Without merge_group, a merge queue would wait for the required check for ever.
on:
  pull_request:
  merge_group:

permissions:
  contents: read

# An older run must not write the comment after a newer one.
concurrency:
  group: model-quality-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gates:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # For the merge base and the history.
          lfs: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install -r requirements.txt
      - run: python predict.py --out predictions.csv
      # HEAD merges the pull request into its base, so its first parent is exactly that base.
      # A queue may rebase instead, and names the base itself.
      - name: Gate the model
        env:
          BASE: ${{ github.event.merge_group.base_sha || 'HEAD^1' }}
        run: >-
          pytest --modelquality-require-gates --modelquality-base="$BASE"
          --modelquality-markdown=model-quality/report.md
          --modelquality-html=model-quality/report.html
      # These two only inform. Nothing is committed: run `modelquality tighten` yourself for that.
      - name: Say which limits could be tighter
        continue-on-error: true
        run: modelquality tighten
      - name: Chart the accepted models
        continue-on-error: true
        run: modelquality history baselines/model.csv --html model-quality/history.html
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: model-quality
          path: model-quality
          overwrite: true

  # A job of its own, so that the pull request's code never runs beside a token that can write.
  # A fork's token cannot write at all: its reviewers read the same report in the job summary.
  comment:
    needs: gates
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v6
        continue-on-error: true # With no report, the last verdict must still be replaced.
        with:
          name: model-quality
      - name: Keep one comment up to date
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          RUN: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
          MARK: <!-- model-quality -->
        run: |
          [ -f report.md ] || echo "## Model quality: incomplete" > report.md
          # A comment holds 65,536 characters, so a longer report loses its last lines.
          {
            printf '%s\n[The whole report](%s)\n\n' "$MARK" "$RUN"
            LC_ALL=C awk '(size += length + 1) > 65000 { exit } { print }' report.md
          } > comment.md
          # Other workflows comment under the same name, so the last comment may not be this one.
          issues="repos/$GITHUB_REPOSITORY/issues"
          ids=$(gh api --paginate "$issues/$NUMBER/comments" --jq '.[]
            | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id')
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" --field body=@comment.md
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@comment.md
          fi
