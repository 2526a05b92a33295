# Each target works alone on a fresh clone, with only Python and a C compiler.

PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PIP = $(BIN)/python -m pip install --quiet
# setuptools warns at length about any editable install of a flat layout.
INSTALL = PYTHONWARNINGS=ignore $(PIP) --no-build-isolation --editable
CORE = setup.py quantab/_core.pyx $(shell find quantab -name '*.px[di]' -o -name '*.[ch]')
SPARK_VENV ?= .venv-spark
FREE_VENV = build/venv-3.14t
EXTRAS = cli,river,serve,sklearn
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)
OLDEST_NUMPY = $(shell sed -n 's/^dependencies = .*numpy>=\([0-9.]*\).*/numpy==\1/p' pyproject.toml)
# The builds for other platforms share Cython's output, and must give the same results as the build in $(VENV).
PORT_NEEDS = build/_core.c build/fingerprint.txt
PORT = BIN=$(abspath $(BIN)) QUANTAB_CYTHONIZED=$(abspath build/_core.c)

.PHONY: demo test test-baseline test-sanitized lint bench bench-accuracy bench-threads reproduce clean
.PHONY: wheel test-wheel test-versions test-oldest-numpy
.PHONY: test-platforms test-clang test-free-threaded test-races test-arm
.PHONY: test-service bench-service
.PHONY: test-spark bench-spark spark-ready

demo: $(VENV)/extra-cli
	$(BIN)/quantab demo

test: $(VENV)/for-tests
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -q --numprocesses 2 --dist worksteal

test-baseline: $(VENV)/for-tests
	QUANTAB_KERNELS=baseline $(BIN)/python -m pytest -q -k auto

# The suite again, on a copy of the package built with AddressSanitizer and UBSan. Needs GCC on Linux.
test-sanitized: $(VENV)/for-tests
	BIN=$(abspath $(BIN)) tools/test-sanitized

lint: $(VENV)/for-tests $(VENV)/group-lint
	BIN=$(abspath $(BIN)) tools/lint

bench: $(VENV)/for-tests $(VENV)/group-bench
	$(BIN)/python -m pytest -q benchmarks --benchmark-columns=min,median --benchmark-time-unit=ms --benchmark-name=short

# On this Python, and on free-threaded 3.14 from conda-forge.
bench-threads: $(VENV)/for-tests
	$(BIN)/python benchmarks/thread_scaling.py
	python=$$(tools/find-python 3.14t) && $(MAKE) VENV=$(FREE_VENV) PYTHON="$$python" $(FREE_VENV)/group-build
	PYTHONWARNINGS=ignore $(FREE_VENV)/bin/python -m pip install --quiet --no-build-isolation --editable .
	$(FREE_VENV)/bin/python benchmarks/thread_scaling.py

# PEERS= leaves out the other libraries' runs on the events, which take the longest.
PEERS ?= vowpal_wabbit river lightgbm
bench-accuracy: $(VENV)/for-tests $(VENV)/group-bench
	PYTHONPATH=tests $(BIN)/python benchmarks/event_accuracy.py $(PEERS)
	PYTHONPATH=tests $(BIN)/python benchmarks/event_alarms.py
	PYTHONPATH=tests $(BIN)/python benchmarks/accuracy.py
	PYTHONPATH=tests $(BIN)/python benchmarks/detrended_peer.py

# Real servers under kills, on a full disk and in a browser. On Debian, the programs that are missing are installed.
test-service: $(VENV)/for-tests
	command -v chromium > /dev/null || $(AS_ROOT) tools/install-debian chromium
	command -v promtool > /dev/null || $(AS_ROOT) tools/install-debian prometheus
	$(BIN)/python -m pytest -q tests/service_slow/test_*.py

bench-service: $(VENV)/for-tests
	command -v wrk > /dev/null || $(AS_ROOT) tools/install-debian wrk
	$(BIN)/python benchmarks/service_throughput.py

# Spark has an environment of its own, since it needs an older pandas. On Debian, Java is installed if it is missing.
test-spark: spark-ready
	PYTHONPATH=tests/spark $(SPARK_VENV)/bin/python -m pytest -q tests/spark/test_*.py

bench-spark: spark-ready
	$(SPARK_VENV)/bin/python benchmarks/spark_throughput.py

spark-ready:
	command -v java > /dev/null || $(AS_ROOT) tools/install-debian default-jre-headless
	$(MAKE) VENV=$(SPARK_VENV) $(SPARK_VENV)/group-test-spark $(SPARK_VENV)/extra-spark

# The sdist in dist/, and in wheelhouse/ a wheel that is built from it and repaired. Needs Linux.
wheel: $(VENV)/group-wheel
	rm -rf dist wheelhouse
	$(BIN)/python -m build --quiet
	PATH="$(abspath $(BIN)):$$PATH" auditwheel repair dist/*.whl

test-wheel: wheel
	BIN=$(abspath $(BIN)) tools/test-wheel

# The later Pythons with the newest NumPy, and the oldest Python with the oldest NumPy that is declared.
test-versions: test-python-3.13 test-python-3.12 test-oldest-numpy

test-python-%: wheel $(PORT_NEEDS)
	$(PORT) QUANTAB_OPTIMIZE=0 tools/test-version $*

test-oldest-numpy: wheel $(PORT_NEEDS)
	$(PORT) QUANTAB_OPTIMIZE=0 tools/test-version 3.11 $(OLDEST_NUMPY)

# These need x86-64 Linux. On Debian the compilers and QEMU are installed, and the Pythons come from conda-forge.
test-platforms: test-clang test-free-threaded test-arm

# With the flags of a release, and on the newest Python. CFLAGS replaces that Python's own, which may be GCC's.
test-clang: wheel $(PORT_NEEDS)
	command -v clang > /dev/null || $(AS_ROOT) tools/install-debian clang
	$(PORT) CC=clang CFLAGS='-DNDEBUG -fwrapv' tools/test-version 3.14

test-free-threaded: wheel $(PORT_NEEDS)
	$(PORT) QUANTAB_OPTIMIZE=1 CFLAGS='-DNDEBUG -fwrapv' tools/test-version 3.14t
	$(MAKE) test-races

test-races: build/_core.c
	python=$$(tools/find-python 3.14t) && \
		$(MAKE) VENV=$(FREE_VENV) PYTHON="$$python" --jobs 1 $(FREE_VENV)/group-build $(FREE_VENV)/group-test-library
	$(PORT) BIN=$(abspath $(FREE_VENV)/bin) QUANTAB_OPTIMIZE=0 tools/test-races

test-arm: $(PORT_NEEDS)
	{ command -v aarch64-linux-gnu-gcc && command -v qemu-aarch64; } > /dev/null || \
		$(AS_ROOT) tools/install-debian gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	$(PORT) QUANTAB_OPTIMIZE=0 tools/test-arm

build/_core.c: $(VENV)/group-build $(CORE)
	@mkdir -p build
	$(BIN)/cython -I quantab/include -X boundscheck=False quantab/_core.pyx -o $@

build/fingerprint.txt: $(VENV)/for-tests tools/fingerprint.py $(shell find quantab -name '*.py')
	@mkdir -p build
	$(BIN)/python tools/fingerprint.py > $@

# The experiments of both papers. The real streams need QUANTAB_DATA.
reproduce: $(VENV)/for-tests
	PYTHONPATH=benchmarks $(BIN)/python -m reproduce

clean:
	rm -rf $(VENV) $(SPARK_VENV) build dist wheelhouse *.egg-info quantab/*.so

$(VENV)/created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "quantab needs Python 3.11 or later; set PYTHON")'
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1'
	@touch $@

$(VENV)/group-%: pyproject.toml $(VENV)/created
	$(PIP) --group $*
	@touch $@

$(VENV)/extra-%: $(VENV)/group-build $(CORE)
	@echo 'Compiling the core; this takes a few minutes.'
	$(INSTALL) '.[$*]'
	@touch $@

$(VENV)/for-tests: $(VENV)/group-build $(VENV)/group-test $(CORE)
	@echo 'Compiling the core; this takes a few minutes.'
	$(INSTALL) '.[$(EXTRAS)]'
	@touch $@

.SECONDARY:
.DELETE_ON_ERROR:
