# All checks are in .ci/run. This gives it what it expects: Debian, Go and micromamba.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: golang:1.26-bookworm
      # Many tests leave orphans on purpose, and something has to reap them.
      options: --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # Git refuses a repository that belongs to another user, and the tests do not read safe.directory.
      - name: Own the checkout
        run: chown -R "$(id -u)" .
      - run: .ci/run
