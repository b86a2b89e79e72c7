name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          # The regression gate needs the base, and the messages of the commits since.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Allow user namespaces, which the testbed needs and AppArmor restricts
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install valgrind and LaTeX
        run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends iverilog valgrind yosys texlive-latex-recommended
      - run: .ci/run
        env:
          INSTRUCTIONS: "yes"
