# Needs only make and Python 3.11+. Each target first installs what it needs into $(VENV).
# ARGS is passed on:  make demo ARGS="--listen"    make test ARGS="-k kalman"

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: help demo test test-slow test-all lint clean

help:
	@echo "make demo       follow a subject in a simulated world, with no hardware"
	@echo "make test       the quick tests"
	@echo "make test-slow  the rest"
	@echo "make test-all   both"
	@echo "make lint       ruff, mypy --strict and the import rules"
	@echo "make clean      delete the virtual environment"

demo: $(VENV)/has-plot
	$(BIN)/pantrack demo $(ARGS)

test: $(VENV)/has-test
	$(BIN)/pytest -m "not slow" $(ARGS)

test-slow: $(VENV)/has-test
	$(BIN)/pytest -m slow $(ARGS)

test-all: $(VENV)/has-test
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	if [ -f $(VENV)/pyvenv.cfg ]; then rm -rf $(VENV); fi

$(BIN)/pip:
	sh deploy/make-venv.sh $(PYTHON) $(VENV)

# One stamp for each extra. An older wheel beats a newer release that would have to be compiled.
$(VENV)/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --prefer-binary --editable ".[$*]"
	@touch $@
