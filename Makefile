PYTHON ?= python3
# Where test servers and outside tools are installed when PATH lacks them.
TOOLS ?= $(CURDIR)/.tools
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
WITH_TOOLS := PATH="$(CURDIR)/$(BIN):$$PATH:$(TOOLS)/servers/bin:$(TOOLS)/peers/bin:$(TOOLS)/pgbouncer/bin"
INSTALL := $(WITH_TOOLS) bash scripts/install_programs.sh "$(TOOLS)/servers"

.PHONY: demo test lint stack benchmark servers test-programs

demo: .venv/installed
	@$(BIN)/python -m scripts.demo

test: .venv/installed-dev test-programs $(TOOLS)/peers/installed
	$(WITH_TOOLS) $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

stack: .venv/installed servers
	@$(WITH_TOOLS) $(BIN)/python -m scripts.stack

benchmark: .venv/installed-dev $(TOOLS)/peers/installed
	$(if $(CORPUS),,$(error Name the corpus: make benchmark CORPUS=DIR))
	$(WITH_TOOLS) $(BIN)/python -m benchmarks.compare --corpus "$(CORPUS)"

servers:
	@$(INSTALL) postgresql redis-server seaweedfs

test-programs: servers
	@$(INSTALL) docker-compose kubernetes-client openssl
	@$(WITH_TOOLS) bash scripts/install_pgbouncer.sh "$(TOOLS)/pgbouncer"

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[dev]'
	@touch $@ .venv/installed

# CPC2 declares that it ends at Python 3.13, and runs on 3.14 all the same.
PAST_CPC2 = $(shell $(PYTHON) -c 'import sys; print("--ignore-requires-python" * (sys.version_info >= (3, 14)))')

# Other people's programs, which tests and benchmarks compare against. Their pins must not bind ours.
$(TOOLS)/peers/installed:
	$(PYTHON) -m venv "$(@D)"
	"$(@D)/bin/python" -m pip install --quiet $(PAST_CPC2) cpat==3.0.5 cpc2-standalone==1.0.9 'snakemake>=9,<10'
	@touch "$@"
