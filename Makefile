# The commands that people type. CMakeLists.txt has the build itself.

JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
PYTEST = /usr/bin/python3 -m pytest

.PHONY: all run test quick lint format bench clean sanitized fuzz built demo install deb torture races
.PHONY: test-running test-meanwhile simulator sim sim-bugs sim-coverage platforms php-package

all:
	@cmake -S . -B build --log-level=WARNING >/dev/null
	@cmake --build build --parallel $(JOBS) -- --no-print-directory

# The same, from a system that may lack the packages.
built:
	@scripts/install-packages build
	@$(MAKE) --no-print-directory all

# ARGS go to the server: make run ARGS="--config bida.yaml"
run: built
	exec build/bida serve $(ARGS)

demo: built
	@scripts/install-packages demo
	@exec /usr/bin/python3 -B demo/tour.py $(ARGS)

install: built
	DESTDIR="$(DESTDIR)" scripts/install "$(PREFIX)"

deb: built
	@scripts/install-packages deb
	scripts/make-deb

# TO is a git URL or a folder: make php-package TO=git@git.example:shop/bida-client.git
php-package:
	@scripts/php-package $(or $(TO),build/bida-client.git)

sanitized:
	@cmake -S . -B build/sanitized -DBIDA_SANITIZE=ON -DBIDA_TESTS=ON >/dev/null
	@cmake --build build/sanitized --parallel $(JOBS) -- --no-print-directory

# The tests spend a quarter of their time waiting, so the other checks run in that time.
test:
	@scripts/install-packages build deb test bench
	@$(MAKE) --no-print-directory sanitized simulator node_modules bench/node_modules
	@$(MAKE) --no-print-directory --jobs 2 test-running test-meanwhile

test-running:
	cd build/sanitized && ctest --output-on-failure
	MAKEFLAGS= $(PYTEST) --bida build/sanitized/bida --repeat-with build/sim/bida

test-meanwhile:
	nice scripts/sim-check
	ANALYZER_STEPS=2000 nice scripts/lint
	nice $(MAKE) --no-print-directory fuzz FUZZ="-seed=1 -runs=4000" FUZZ_BUILD=Debug

# It has no sanitizers, whose start would take more than half of each small test's time.
quick:
	@cmake -S . -B build/quick -DBIDA_TESTS=ON -DCMAKE_BUILD_TYPE=Debug >/dev/null
	@cmake --build build/quick --parallel $(JOBS) -- --no-print-directory
	cd build/quick && ctest --output-on-failure
	$(PYTEST) --bida build/quick/bida --stores sqlite -m "not slow" -n 6

# It is optimized, and so is several times as fast as the one in build/sanitized.
simulator:
	@cmake -S . -B build/sim -DBIDA_TESTS=ON >/dev/null
	@cmake --build build/sim --target sim bida --parallel $(JOBS) -- --no-print-directory

# SEED is a seed, a range or a scenario: make sim SEED=17 TRACE=1
SEED ?= scenarios 1-1500
sim: simulator
	@build/sim/sim $(SEED) $(if $(TRACE),--trace,--jobs $(JOBS))

sim-bugs:
	scripts/sim-bugs $(ARGS)

# ARGS=--lines lists the lines that no run reaches.
sim-coverage:
	@cmake -S . -B build/coverage -DBIDA_TESTS=ON -DCMAKE_BUILD_TYPE=Debug \
		-DCMAKE_C_FLAGS=--coverage >/dev/null
	@cmake --build build/coverage --target sim --parallel $(JOBS) -- --no-print-directory
	@find build/coverage -name '*.gcda' -delete
	build/coverage/sim --jobs $(JOBS) scenarios 1-60
	/usr/bin/python3 tests/sim/coverage.py $(ARGS)

# ARGS go to pytest: make torture ARGS="--seed 7 --stores sqlite"
torture: built
	@scripts/install-packages test
	$(PYTEST) --long $(ARGS)

# The same goes here. PARTS chooses among the files in tests/platforms: make platforms PARTS=mysql
platforms: built
	@scripts/install-packages test platforms
	scripts/platforms $(ARGS)

# The same goes here. It runs the behaviour tests under ThreadSanitizer, which cannot follow GLib's
# own allocator or see its locks.
races:
	@scripts/install-packages build deb test bench
	@cmake -S . -B build/races -DBIDA_RACES=ON >/dev/null
	@cmake --build build/races --parallel $(JOBS) -- --no-print-directory
	G_SLICE=always-malloc TSAN_OPTIONS="suppressions='$(CURDIR)/tests/races.supp'" \
		$(PYTEST) --bida build/races/bida $(ARGS)

# FUZZ goes to libFuzzer, for each target. For a short run, a Debug build saves more than it costs.
FUZZ_BUILD ?= RelWithDebInfo
FUZZ ?= -max_total_time=600
fuzz:
	@CC=clang cmake -S . -B build/fuzz -DBIDA_SANITIZE=ON -DBIDA_FUZZ=ON \
		-DCMAKE_BUILD_TYPE=$(FUZZ_BUILD) >/dev/null
	@cmake --build build/fuzz --target fuzzers --parallel $(JOBS) -- --no-print-directory
	scripts/fuzz $(FUZZ)

lint: sanitized node_modules bench/node_modules
	scripts/lint

format: node_modules
	find src tests bench/native -name '*.[ch]' -exec clang-format -i {} +
	black --quiet --line-length 100 conftest.py tests demo
	npm run --silent format

# It writes its table into bench/README.md. With ARGS it only prints: make bench ARGS=enqueue
bench:
	@scripts/install-packages build bench
	@$(MAKE) --no-print-directory all node_modules bench/node_modules
	@cmake --build build --target load slow_sync -- --no-print-directory
	node bench/run.js $(or $(ARGS),--write)

node_modules: package-lock.json
bench/node_modules: bench/package-lock.json
node_modules bench/node_modules:
	cd $(@D) && npm ci --no-audit --no-fund --ignore-scripts
	@touch $@

clean:
	rm -rf build node_modules bench/node_modules
