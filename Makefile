PYTHON ?= python3
BIN := .venv/bin
# Tests on real weights download 2 GB, and the slow ones start many processes: `make test-all`.
MARKS ?= not weights and not slow
DEMO := outputs/demo_$(shell date +%Y-%m-%d_%H-%M-%S)
DEVICE ?= cuda
SAMPLE := selfqe/data/sample

.PHONY: install demo lint test test-all benchmark gpu-check

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet torch==2.13.0
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/python train.py experiment=demo hydra.run.dir=$(DEMO) > /dev/null
	@echo; echo "The worst of the test translations, with flagged words in colour or [[brackets]]:"
	@$(BIN)/selfqe score $(DEMO)/model -s $(SAMPLE)/test.src -t $(SAMPLE)/test.mt --worst 15% --show
	@echo "Next, train on your own parallel text:"
	@echo "  $(BIN)/selfqe train data=custom data.source=my.en data.target=my.de batch_size=16 time_budget=30m"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

test: lint
	$(BIN)/pytest -q -n 2 --dist worksteal -m "$(MARKS)"

test-all:
	$(MAKE) test MARKS=

benchmark: install
	$(BIN)/python -m benchmarks

gpu-check: install
	$(BIN)/python -m benchmarks.gpu_check --device $(DEVICE)
