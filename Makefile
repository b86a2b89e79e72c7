# `make bench` and `make test` set up .venv/ and need nothing else.

PYTHON ?= python3
CONFIG ?= quick
THRESHOLD ?= 10%
INSTRUCTIONS ?= auto
WORKERS ?= 4
BIN := .venv/bin
RUST := Cargo.toml Cargo.lock $(shell find circuitgen common engine netem sgx2pc -name target -prune -o \
	\( -name '*.rs' -o -name '*.json' -o -name Cargo.toml \) -print)
# In the release profile, tests and clippy reuse the libraries and macros that `make install` has compiled.
CLIPPY := cargo clippy --release --locked --quiet
CORE_TESTS := cargo test --workspace --release --locked --quiet
STUDY_TESTS := cargo test --workspace --release --locked --quiet --manifest-path studies/Cargo.toml
SLOW_WAITING := tests/testbed/test_ssh_hosts.py tests/report/test_browser.py tests/commands/test_tutorial.py
SLOW_COMPILED := tests/programs/test_planted_faults.py tests/backends/test_frameworks.py tests/verilog/test_against_icarus.py
IDLE := chrt --idle 0

# Containers often set it, and every step of a run would then compile Snakemake and pandas anew.
unexport PYTHONDONTWRITEBYTECODE
# The studies are a workspace of their own, which then reuses what the main one has compiled.
export CARGO_TARGET_DIR ?= $(CURDIR)/target

.PHONY: install bench test test-harness test-compiled \
	test-slow test-slow-waiting test-slow-compiled lint lint-sources lint-workflow fuzz reference \
	benchmarks regression test-install test-kills test-netem test-slurm namespaces clean
ifndef SIDE_BY_SIDE
.NOTPARALLEL:
endif

install: .venv/installed

bench: namespaces install
	$(BIN)/bench2pc run "$(CONFIG)"

test: test-compiled test-harness

test-compiled: install
	$(CORE_TESTS)
	$(STUDY_TESTS)

# Many of these wait for links and processes, so there are more workers than a small machine has cores.
test-harness: install
	$(BIN)/pytest --numprocesses=$(WORKERS) --dist=worksteal

# The Rust tests with overflow checks, planted faults, real hosts, a browser, and runs that are killed or fill their disk.
# What compiles takes the time that the hosts' tests leave. The rest needs the machine to itself.
test-slow: install
	@$(MAKE) SIDE_BY_SIDE=1 --jobs=2 --keep-going --output-sync=line --no-print-directory test-slow-waiting test-slow-compiled
	$(BIN)/pytest -m slow $(addprefix --ignore=,$(SLOW_WAITING) $(SLOW_COMPILED))

test-slow-waiting: install
	$(BIN)/pytest -m slow $(SLOW_WAITING)

test-slow-compiled: MAKEFLAGS =
test-slow-compiled: install
	$(IDLE) $(BIN)/pytest -m slow $(SLOW_COMPILED)
	$(IDLE) cargo test --workspace --locked --quiet --no-run
	$(IDLE) cargo test --workspace --locked --quiet --manifest-path studies/Cargo.toml --no-run
	cargo test --workspace --locked --quiet
	cargo test --workspace --locked --quiet --lib -- --ignored authenticated mixed
	cargo test --workspace --locked --quiet --manifest-path studies/Cargo.toml

lint: lint-sources lint-workflow

lint-sources: .venv/linters
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	cargo fmt --all --check
	$(CLIPPY) --workspace --all-targets -- -D warnings
	cargo fmt --all --check --manifest-path sgx2pc/enclave/Cargo.toml
	$(CLIPPY) --manifest-path sgx2pc/enclave/Cargo.toml -- -D warnings
	cargo fmt --check --manifest-path frameworks/polytune/Cargo.toml
	$(CLIPPY) --manifest-path frameworks/polytune/Cargo.toml -- -D warnings
	cargo fmt --check --manifest-path studies/Cargo.toml --all
	$(CLIPPY) --workspace --all-targets --manifest-path studies/Cargo.toml -- -D warnings
	$(BIN)/clang-format --dry-run --Werror aby-runners/src/* common/runner-protocol/cpp/* frameworks/emp/*.cpp frameworks/emp/*.h \
		benchmarks/emp/*.cpp benchmarks/words/*.c tests/programs/*.c sgx2pc/enclave/glue/*.c \
		studies/*/crates/*/*/*.c tests/aby_reader/*.cpp
	$(BIN)/snakefmt --check Snakefile bench2pc/workflow

# It plans a run, and so takes the machine's lock.
lint-workflow: install
	ABY_PREFIX= $(BIN)/snakemake --lint --cores 1 --configfile configs/quick.yaml --directory build/lint

# Renders every table, figure and report of the reference runs from their records.
reference: install
	find results/reference -name trials.jsonl.gz -printf '%h\0' | xargs -0 -n 1 $(BIN)/bench2pc report

# Measures each speed and memory target beside its baseline. ONLY names some of the parts, such as ONLY="aby links".
benchmarks: namespaces install
	cargo build --release --workspace --locked --quiet
	@$(BIN)/python -m benchmarks.targets --kernels target/release/bench2pc-kernels --only $(ONLY)

# Compares the working tree's speed with the revision BASE. docs/regression.md has the variables.
regression: .venv/regression
	@$(BIN)/python -m benchmarks.regression --base="$(BASE)" --threshold="$(THRESHOLD)" --accept="$(ACCEPT)" \
		--instructions="$(INSTRUCTIONS)"

# TARGET is circuit-file, enclave, program or capture. docs/security.md says what each checks.
fuzz:
	fuzz/run "$(TARGET)" "$(or $(FUZZ_SECONDS),600)"

# Kills a run 20 times at random moments, and checks after each that nothing is lost or left behind.
test-kills: namespaces install
	$(BIN)/python tests/kills.py --seed="$(or $(SEED),0)"

# Tests the netem path in a virtual machine. docs/method.md says what it needs.
test-netem: install
	$(BIN)/python tests/netem/boot.py

# Installs a wheel and the last commit, each into a clean environment, and runs CONFIG with both.
test-install: namespaces
	$(PYTHON) tests/install.py --config="$(CONFIG)"

# Runs small configs through a SLURM of one node. The node does not see TMPDIR, so the runs go to build/.
test-slurm: namespaces install
	$(BIN)/pip install --quiet --constraint requirements.lock snakemake-executor-plugin-slurm
	mkdir -p build
	$(BIN)/python tests/slurm/one_node.py $(BIN)/pytest --basetemp=build/slurm -o pythonpath=". tests" tests/slurm/in_cluster.py

namespaces:
	@$(PYTHON) -m bench2pc.testbed.local.preflight

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "bench2pc needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 2; }

.venv/installed: pyproject.toml requirements.lock $(RUST) | $(BIN)/python
	@command -v cargo > /dev/null || { echo "bench2pc needs Rust 1.89 or later, and cargo is not on PATH" >&2; exit 2; }
	cargo build --release --workspace --locked
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[test]'
	touch $@

.venv/linters: .venv/installed
	$(BIN)/pip install --quiet --constraint requirements.lock clang-format import-linter mypy pandas-stubs ruff snakefmt types-jsonschema types-tabulate
	touch $@

# The gate runs from the checkout, so it need not wait for the whole product to be built.
.venv/regression: requirements.lock | $(BIN)/python
	$(BIN)/pip install --quiet --constraint requirements.lock scipy tabulate
	touch $@

clean:
	rm -rf .venv build target .snakemake *.egg-info
