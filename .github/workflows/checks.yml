name: Checks

on: [push, pull_request]

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        id: newest
        with:
          python-version: "3.x"
          check-latest: true
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: bash .ci/run
        env:
          NEWEST_PYTHON: ${{ steps.newest.outputs.python-path }}
