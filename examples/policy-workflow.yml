# Copy to .github/workflows/. It tries job.mjs under policy.toml, tests the policy, and comments on
# what the pull request makes it allow.
name: Review the policy
on:
  pull_request:
permissions:
  contents: read
  pull-requests: write
jobs:
  policy:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          path: new
      # A whole second checkout, so that the old policy extends the old versions of its bases.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: old
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # secure-exec is not on PyPI. In the repository's variables, set SECURE_EXEC_SOURCE to where you got it:
      # the URL of a wheel, or git+https://HOST/PATH@COMMIT.
      - run: pip install "${SOURCE:?Set the variable SECURE_EXEC_SOURCE}"
        env:
          SOURCE: ${{ vars.SECURE_EXEC_SOURCE }}
      - name: Check the script, and try it on its saved answers
        working-directory: new
        run: |
          secure-exec check job.mjs --policy policy.toml --format github
          secure-exec run job.mjs --policy policy.toml --answers answers.toml --strict --json
      - name: Test the policy
        if: ${{ !cancelled() }}
        working-directory: new
        run: secure-exec policy test policy.toml
      - name: Compare it with the base branch
        if: ${{ !cancelled() }}
        working-directory: new
        run: |
          old=../old/policy.toml
          [ -e "$old" ] || old=/dev/null  # a first policy is compared with one that grants nothing
          secure-exec policy diff "$old" policy.toml --format markdown > "$RUNNER_TEMP/diff.md"
      - name: Show the comparison
        if: ${{ !cancelled() }}
        run: |
          [ -s "$RUNNER_TEMP/diff.md" ] || exit 0
          cat "$RUNNER_TEMP/diff.md" >> "$GITHUB_STEP_SUMMARY"
          # The token of a fork's pull request cannot comment. The summary of the job still has the text.
          gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/diff.md" || echo "No comment was posted."
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
