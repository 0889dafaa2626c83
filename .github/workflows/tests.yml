name: Tests
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  quick:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: cargo test --locked

  toolchain:
    runs-on: ubuntu-latest
    # scripts/install-toolchain takes LLVM and Chromium from Debian.
    container: rust:1.95-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      # The checkout belongs to another user than the container's, and the scripts ask git for its files.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: rustup component add clippy rustfmt
      - run: scripts/lint
      - run: scripts/test --test toolchain
      - run: scripts/test-llvm 19
