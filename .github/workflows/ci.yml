name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      # Without git, the next step would fetch no history, which the linter compares with.
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: git config --global safe.directory "$GITHUB_WORKSPACE"
      - run: ./dev lint
      - run: ./dev test
      - run: ./dev oracle --draws 1
      - run: ./dev wheel
      - run: ./dev dist
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist/
