PYTHON ?= python3
GAMES ?= 1000000
BIN := .venv/bin
LOWEST := .venv/lowest
MACHINE_CODE := .venv/machine-code
# Containers often set this. Every process would then compile the libraries' source anew.
unexport PYTHONDONTWRITEBYTECODE
# Many tests wait for a server or a disk, so the whole suite is quickest with one process more than there are cores.
PROCESSES ?= $(shell $(PYTHON) -c 'import os; print(min(os.cpu_count(), 4) + 1)')

# The rules, the write path, the reads, the importers, one route, and the state machine on one system.
QUICK_TESTS := tests/admission tests/api/test_custody.py tests/api/test_fair_play.py tests/api/test_taking_back.py \
	tests/importers/test_pgn.py tests/importers/test_tables.py tests/ladder tests/projections/systems \
	tests/projections/views tests/server/test_events.py tests/store/test_contract.py \
	'tests/test_invariants.py::test_invariants[weng-lin]'
# Between them, these call every dependency.
LOWEST_TESTS := tests/cli/test_output.py tests/importers/test_sources.py tests/reports/test_plots.py \
	tests/reports/test_rebuild.py tests/reports/test_backtest.py::test_tune_keeps_parameters_within_each_other_s_bounds \
	tests/server/test_clients.py tests/server/test_events.py tests/store/test_event_log.py tests/store/test_scratch.py \
	tests/server/console/test_club.py::test_a_files_fault_offers_the_setting_that_mends_it

.PHONY: help demo serve quick machine-code test test-lowest lint format bench docs clean

help: ## List these commands
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile | expand -t 18

demo: .venv/installed ## Import a simulated season, and roll its cheater back
	@$(BIN)/python -m scripts.demo

serve: .venv/installed ## Open the console on the demo's ledger (PORT=8000)
	@$(BIN)/python -m scripts.demo --serve $(or $(PORT),8000)

quick: .venv/installed-test ## Run the tests that find most faults, in about a minute
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal --quiet --exitfirst \
		-k 'not postgres' $(QUICK_TESTS)

# One test compiles each system in a process of its own. It goes first, and the rest use what it compiled.
machine-code: .venv/installed-test
	rm -rf $(MACHINE_CODE)
	KEEP_MACHINE_CODE_IN="$$PWD/$(MACHINE_CODE)" $(BIN)/pytest --quiet -k compiled_apart tests/projections/test_machine_code.py

test: machine-code ## Run all the tests
	NUMBA_CACHE_DIR="$$PWD/$(MACHINE_CODE)" \
		$(BIN)/pytest --numprocesses $(PROCESSES) --dist worksteal -k 'not compiled_apart'

test-lowest: machine-code ## Run some tests on the lowest versions that pyproject.toml allows
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable '.[postgres]'
	$(BIN)/uv pip install --quiet --python $(LOWEST) httpx playwright pytest pytest-timeout xlsxwriter
	cp -R $(MACHINE_CODE) $(LOWEST)/machine-code
	NUMBA_CACHE_DIR="$$PWD/$(LOWEST)/machine-code" $(LOWEST)/bin/pytest --quiet $(LOWEST_TESTS)

lint: .venv/installed-test ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-test ## Format the code
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: .venv/installed-bench ## Measure against Python peers (GAMES=, ONLY=, POSTGRES=)
	$(BIN)/python -m scripts.bench --games $(GAMES) $(if $(ONLY),--only $(ONLY)) $(if $(POSTGRES),--postgres '$(POSTGRES)')

docs: .venv/installed-test ## Write the files that are made from the code again
	$(BIN)/python -m scripts.systems_page
	$(BIN)/python -m scripts.typed_inputs
	$(BIN)/python -m scripts.python_page
	$(BIN)/python -m scripts.command_index

clean: ## Remove what the other commands made
	rm -rf .venv .demo .bench dist

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	@echo "Installing into .venv. This takes a minute, once."
	@$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	@echo "Installing into .venv, with the extra [$*]. This takes a minute, once."
	@$(BIN)/pip install --quiet uv
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[$*]'
	@touch $@ .venv/installed
