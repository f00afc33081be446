# The front door. CMake does the building; only run, test, lint and bench install packages.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
MAKEFLAGS += --no-print-directory

configure = cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)

.PHONY: all run test lint clean

all:
	@$(configure)
	@cmake --build $(BUILD) --parallel $(JOBS) --target gantry_products

run:
	@scripts/install-packages build
	@$(MAKE) all
	$(BUILD)/bin/gantry check

test:
	@scripts/install-packages build test
	@$(configure) -DGANTRY_TESTS=ON
	@cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --label-exclude 'slow|gpu'

lint:
	@scripts/install-packages build test lint
	scripts/lint

clean:
	rm -rf $(BUILD)
