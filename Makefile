PYTHON ?= python3
GAMES ?= 1000000
BIN := .venv/bin

.PHONY: help demo serve test lint format bench docs clean

help: ## List these commands
	@sed -n 's/^\([a-z]*\):.*## /make \1\t/p' Makefile | expand -t 14

demo: .venv/installed ## Import a simulated season, and roll its cheater back
	@$(BIN)/python -m scripts.demo

serve: .venv/installed ## Open the console on the demo's ledger (PORT=8000)
	@$(BIN)/python -m scripts.demo --serve $(or $(PORT),8000)

test: .venv/installed-test ## Run the tests
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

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
	@$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@ .venv/installed
