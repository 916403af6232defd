PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint broker

demo: .venv/installed
	$(BIN)/streamlp replay

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# A local Apache Kafka at 127.0.0.1:9092. Needs Java 17 and Maven.
broker:
	$(PYTHON) -m replay.broker --port 9092

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
