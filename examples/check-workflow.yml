# Copy to .github/workflows/. Findings appear on the lines of the pull request.
name: Check snippets
on: pull_request
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The policy comes from the base branch, so that a change cannot grant itself anything.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.base_ref }}
          path: .trusted
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # secure-exec is not on PyPI. In the repository's variables, set SECURE_EXEC_SOURCE to where you got it:
      # the URL of a wheel, or git+https://HOST/PATH@COMMIT.
      - run: pip install "${SOURCE:?Set the variable SECURE_EXEC_SOURCE}"
        env:
          SOURCE: ${{ vars.SECURE_EXEC_SOURCE }}
      - run: secure-exec check jobs --policy .trusted/policy.toml --modules jobs --types --format github
