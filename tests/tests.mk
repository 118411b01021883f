# Tests, linters, fuzzers and benchmarks. Building and installing peakmem needs none of this.

TESTS = $(BUILD)/tests
TEST_SOURCES = $(wildcard tests/unit/*_test.c tests/system/*_test.c)
TEST_PROGRAMS = $(TEST_SOURCES:%.c=$(BUILD)/%)
TEST_SUPPORT = $(TESTS)/support/check.o $(TESTS)/support/shell.o
STAND_INS = $(TESTS)/workload $(TESTS)/hazards.so \
	$(TESTS)/nvml-new/libnvidia-ml.so.1 $(TESTS)/nvml-old/libnvidia-ml.so.1

# Stand-ins take no CFLAGS: a sanitizer would change the sizes that the tests know.
COMPILE_PLAIN = $(CC) $(LANGUAGE) $(WARNINGS) $(filter -Werror,$(CFLAGS)) -O1 -g

$(TESTS)/%.o: LANGUAGE += -Itests/support

$(TEST_PROGRAMS): %: %.o $(TEST_SUPPORT) $(LIBRARY)
	$(LINK) -o $@ $^ -lcmocka -ldl -lm

$(TESTS)/workload: tests/support/workload.c
	@mkdir -p $(@D)
	$(COMPILE_PLAIN) -pthread -o $@ $<

$(TESTS)/hazards.so: tests/support/hazards.c
	@mkdir -p $(@D)
	$(COMPILE_PLAIN) -shared -fPIC -o $@ $< -ldl

$(TESTS)/nvml-%/libnvidia-ml.so.1: tests/support/fake_nvml.c
	@mkdir -p $(@D)
	$(COMPILE_PLAIN) $(if $(filter old,$*),-DOLD_DRIVER) -shared -fPIC -o $@ $<

test-programs: $(PROGRAMS) $(SITE_HOOKS) $(TEST_PROGRAMS) $(STAND_INS)

# One at a time, since several tests measure memory. ONLY=word picks programs by name.
test:
	@tests/get-cmocka $(CC) $(CPPFLAGS)
	@$(MAKE) test-programs
	@failed=; for program in $(foreach each,$(TEST_PROGRAMS),$(if $(findstring $(or $(ONLY),/),$(each)),$(each))); do \
		SOURCE="$(CURDIR)" BUILD="$(abspath $(BUILD))" $$program || failed="$$failed $$program"; \
	done; [ -z "$$failed" ] || { echo "FAILED:$$failed"; exit 1; }

test-sanitized:
	ASAN_OPTIONS=verify_asan_link_order=0 $(MAKE) test BUILD=$(BUILD)/sanitized \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'

$(TESTS)/Hold.class: tests/guest/Hold.java
	javac -d $(@D) $<

$(TESTS)/container.so: tests/guest/container.c
	@mkdir -p $(@D)
	$(COMPILE_PLAIN) -shared -fPIC -o $@ $<

test-guest: $(PROGRAMS) $(SITE_HOOKS) $(TESTS)/container.so $(TESTS)/workload $(TESTS)/Hold.class
	tests/guest/run $(BUILD)

test-mpi: $(PROGRAMS)
	tests/system/mpi $(BUILD)

test-snakemake: $(PROGRAMS) $(TESTS)/workload
	tests/system/snakemake $(BUILD)

test-install:
	tests/system/install

C_FILES = $(wildcard src/*/*.c src/*/*/*.c tests/*/*.c)
SCRIPTS = .ci/run src/wrapper/completion.bash src/site/install-site $(wildcard src/site/task-*.in) $(shell grep -rlE '^.!/bin/(ba)?sh|^. shellcheck shell' tests)

lint:
	clang-format --dry-run --Werror $(C_FILES) $(wildcard include/*/*/*.h include/*/*/*/*.h tests/*/*.h)
	shellcheck -x $(SCRIPTS)
	mandoc -T lint -W warning man/*.[1-9]
	tests/check-layers
	printf '%s\n' $(C_FILES) | xargs -P "$$(nproc)" -I {} clang-tidy --quiet {} -- \
		$(LANGUAGE) -Itests/support $(patsubst -I%,-isystem %,$(filter -I%,$(shell mpicc.mpich -show)))

FUZZ_SECONDS ?= 60
FUZZERS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))

$(FUZZERS): %: %.o $(LIBRARY)
	$(LINK) -fsanitize=fuzzer -o $@ $^ -ldl -lm

fuzzers: $(FUZZERS)

fuzz:
	$(MAKE) fuzzers BUILD=$(BUILD)/fuzz CC=clang \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	tests/fuzz/run $(BUILD)/fuzz/tests/fuzz $(FUZZ_SECONDS)

BENCH_TOOLS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

$(BENCH_TOOLS): %: %.o $(LIBRARY)
	$(LINK) -o $@ $^ -lm

bench-tools: $(PROGRAMS) $(TESTS)/workload $(BENCH_TOOLS)

bench-site: $(PROGRAMS) $(SITE_HOOKS) $(TESTS)/workload
	tests/bench/site $(BUILD)

bench: bench-tools
	tests/bench/run $(BUILD) $(ONLY)

.PHONY: test-programs test test-sanitized test-guest test-mpi test-snakemake test-install lint fuzzers fuzz \
	bench-tools bench-site bench
