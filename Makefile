PYTHON ?= python3
BIN := .venv/bin
# The judge of YOLO exports, in tests only (it is AGPL). Its loader needs nothing that ADA lacks, and its own
# dependencies include a second OpenCV wheel, which would remove ximgproc from ours.
ULTRALYTICS := ultralytics==8.4.190

.PHONY: run test lint starter screenshots qt-libraries test-libraries

run: .venv/app-installed qt-libraries
	$(BIN)/ada $(ARGS)

test: .venv/dev-installed test-libraries
	$(BIN)/pytest $(ARGS)

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# VOC is a Pascal VOC folder with a train split.
starter: .venv/app-installed
	$(BIN)/python scripts/make_starter.py "$(VOC)"

screenshots: .venv/dev-installed test-libraries
	xvfb-run -a -s "-screen 0 1600x1000x24" $(BIN)/python scripts/screenshots.py

qt-libraries:
	@sh scripts/system_libraries.sh

test-libraries:
	@sh scripts/system_libraries.sh --xvfb

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ADA needs Python 3.11 or newer: make PYTHON=python3.12")'
	@sh scripts/system_libraries.sh --venv $(PYTHON)
	$(PYTHON) -m venv .venv

.venv/app-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e .
	touch $@

.venv/dev-installed: pyproject.toml Makefile | $(BIN)/pip
	$(BIN)/pip install -e ".[dev]"
	$(BIN)/pip install --no-deps "$(ULTRALYTICS)"
	touch $@ .venv/app-installed
