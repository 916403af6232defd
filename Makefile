PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint broker

demo: .venv/installed
	$(BIN)/streamlp replay

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# A local Apache Kafka at 127.0.0.1:9092. Needs Java 17 and Maven.
broker:
	$(PYTHON) -m replay.broker --port 9092

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
