PYTHON ?= python3
LOCAL_UV := .tools/$(if $(filter Windows_NT,$(OS)),Scripts/uv.exe,bin/uv)
UV := $(if $(shell uv --version 2>&1 | grep '^uv [0-9]'),uv,$(LOCAL_UV))
RUN := $(UV) run --frozen

.PHONY: demo test check bench bench-long media docs
demo test check bench bench-long media docs: $(filter $(LOCAL_UV),$(UV))

demo:
	$(RUN) flexor demo

test:
	$(RUN) pytest

check:
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

bench:
	$(RUN) python -m benchmarks

bench-long:
	$(RUN) python -m benchmarks --long

media:
	$(RUN) python -m media.make
	$(RUN) python -m media.screen

docs:
	$(RUN) python -m docs.make

$(LOCAL_UV):
	$(PYTHON) -m venv .tools
	$(dir $@)python -m pip install --quiet uv
