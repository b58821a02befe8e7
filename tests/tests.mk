# The tests, the benchmark and the linters.

.PHONY: test test-programs sanitized-test-programs bench lint format
.PHONY: lint-layout lint-includes lint-scripts

TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
TEST_SUPPORT := $(call objects,$(wildcard tests/support/*.c))
BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))
TEST_OBJECTS := $(TEST_PROGRAMS:=.o) $(TEST_SUPPORT) $(BENCH_PROGRAMS:=.o)
TEST_LOCALE := $(BUILD)/tests/locales/de_DE
MOCK_OPENCL := $(BUILD)/tests/opencl/libOpenCL.so.1

test: test-programs sanitized-test-programs
	python3 tests/run.py $(addprefix --only ,$(ONLY)) $(BUILD) $(BUILD)/sanitized

test-programs: all $(TEST_PROGRAMS) $(TEST_LOCALE) $(MOCK_OPENCL) $(BENCH_PROGRAMS)

# Without CUDA, so that every test run also covers the build for the CPU alone.
sanitized-test-programs:
	$(MAKE) BUILD=$(BUILD)/sanitized SANITIZE=1 NVCC= test-programs

$(TEST_PROGRAMS): %: %.o $(TEST_SUPPORT) $(BUILD)/libstarsift.a | $(BUILD)/tests/libcmocka.so.0
	echo "  link    $@"
	$(LINK_PROGRAM) -lcmocka -Wl,-rpath,'$$ORIGIN/..'

$(BENCH_PROGRAMS): %: %.o $(BUILD)/libstarsift.a
	echo "  link    $@"
	$(LINK_PROGRAM)

FLAGS_tests/unit/test_device.c := $(if $(NVCC),-DWITH_CUDA)
$(BUILD)/tests/unit/test_device.o: $(LINK_STAMP)

FLAGS_tests/opencl/mock_driver.c = \
	-DREAL_LIBRARY='"$(shell $(CC) -print-file-name=libOpenCL.so.1)"'
TEST_OBJECTS += $(BUILD)/tests/opencl/mock_driver.o
$(MOCK_OPENCL): $(BUILD)/tests/opencl/mock_driver.o
	echo "  link    $@"
	$(LINK) -shared -o $@ $< -ldl

# Debian has no static cmocka. With a copy, the tests run on a machine that has no packages.
$(BUILD)/tests/libcmocka.so.0:
	mkdir -p $(@D)
	cp "$$($(CC) -print-file-name=$(@F))" $@

# One with decimal commas, which few machines have installed.
$(TEST_LOCALE):
	rm -rf $@.new && mkdir -p $(@D)
	localedef -i de_DE -f ISO-8859-1 $@.new
	mv $@.new $@

include tests/fuzz/fuzz.mk

bench: all
	python3 tests/bench/bench.py $(BUILD)/starsift $(if $(PEER),--peer '$(PEER)') $(BENCH_FLAGS)

CODE_FOLDERS := $(wildcard .ci boinc cuda opencl python src tests)
CODE := $(sort $(shell find $(CODE_FOLDERS) -regex '.*\.\(c\|h\|cpp\|cu\|cuh\|cl\)'))
TOOLKIT_SOURCES := $(filter-out cuda/absent.c,$(filter cuda/%,$(CODE)))
TIDY_GOALS := $(addprefix tidy/,$(filter %.c %.cu,\
	$(filter-out $(FOREIGN_SOURCES) tests/windows/% \
	$(if $(NVCC),,$(TOOLKIT_SOURCES)),$(CODE))))
.PHONY: $(TIDY_GOALS)

lint: lint-layout lint-includes lint-scripts $(TIDY_GOALS)
	echo "The linters found nothing$(if $(NVCC),,; without nvcc, clang-tidy skipped the CUDA code)."

lint-layout:
	clang-format --dry-run --Werror $(CODE)

lint-includes:
	python3 .ci/check_includes.py $(filter-out tests/%,$(CODE))

lint-scripts:
	grep -rlIE '^#!.*(/| )(ba)?sh$$' $(CODE_FOLDERS) --exclude='*.md' | xargs -r shellcheck
	flake8 $(CODE_FOLDERS)
	mypy --strict --cache-dir $(BUILD)/lint/mypy \
		$$(find $(filter-out python tests,$(CODE_FOLDERS)) -name '*.py')

# Headers are checked through the sources that include them. Without carets, clang does not count
# the warnings in system headers aloud.
$(TIDY_GOALS): tidy/%: %
	echo "  tidy    $<"
	clang-tidy --quiet $< -- -fno-caret-diagnostics $(FLAGS_$<) \
		$(if $(filter %.cu,$<),$(CLANG_CUDA_FLAGS),$(SOURCE_FLAGS))

# clang 14 predates this toolkit. It parses our code once its texture support, which we do not use,
# is switched off, and the headers that it expects exist.
STAND_INS := $(addprefix $(BUILD)/lint/,texture_fetch_functions.h curand_mtgp32_kernel.h)
CLANG_CUDA_FLAGS := -std=c++17 -Isrc -I. --cuda-host-only -nocudalib $(TOOLKIT:%=--cuda-path=%) \
	-Wno-unknown-cuda-version -D__CLANG_CUDA_TEXTURE_INTRINSICS_H__ -idirafter $(BUILD)/lint
$(filter %.cu,$(TIDY_GOALS)): | $(STAND_INS)
$(STAND_INS):
	mkdir -p $(@D)
	touch $@

format:
	clang-format -i $(CODE)
