PYTHON ?= python3
BIN := .venv/bin
TORCH_BIN := .venv-torch/bin
SITE := -c 'import sysconfig; print(sysconfig.get_path("purelib"))'

.PHONY: setup demo test test-quick test-torch lint constraints

setup: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

demo: setup
	$(BIN)/tonewright build demo --out out/demo

# Real models need the cores to themselves.
test: setup
	$(BIN)/pytest -m 'not models and not torch' --numprocesses 2 --dist loadfile
	$(BIN)/pytest -m models

test-quick: setup
	$(BIN)/pytest -m 'not (models or torch or slow or browser)' --numprocesses 2 --dist loadfile

# A second environment on top of .venv, which so stays free of torch.
.venv-torch/.installed: .venv/.installed
	$(PYTHON) -m venv .venv-torch
	echo "import site; site.addsitedir('$$($(BIN)/python $(SITE))')" > "$$($(TORCH_BIN)/python $(SITE))/base.pth"
	$(TORCH_BIN)/python -m pip install --quiet --constraint constraints.txt torch==2.13.0 lhotse==1.33.0 \
		omegaconf==2.4.0 sentencepiece==0.2.3 kaldiio==2.18.1 kaldi-native-fbank==1.23.0 setuptools
	$(TORCH_BIN)/python -m pip install --quiet --no-deps funasr==1.4.16 librosa==0.11.0 lazy-loader==0.6
	@touch $@

test-torch: .venv-torch/.installed
	$(TORCH_BIN)/python -m pytest -m torch

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins what is installed now. Run it after changing the dependencies.
constraints:
	$(BIN)/python -m pip list --format freeze --exclude tonewright --exclude pip --exclude setuptools > constraints.txt
