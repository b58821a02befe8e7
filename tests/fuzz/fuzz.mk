# The fuzz targets are linked twice: with libFuzzer for `make fuzz`, and with a plain main, through
# which `make test` replays their seeds and what was ever found.

.PHONY: fuzz

FUZZ_SECONDS ?= 180
FUZZ_OBJECTS := $(call objects,$(wildcard tests/fuzz/*.c))
TEST_OBJECTS += $(FUZZ_OBJECTS)

test-programs: $(BUILD)/tests/fuzz/replay

fuzz:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' SANITIZE=1 NVCC= \
		$(BUILD)/fuzz/tests/fuzz/libfuzzer
	python3 -B tests/fuzz/fuzz.py --seconds $(FUZZ_SECONDS) $(addprefix --only ,$(ONLY)) $(BUILD)/fuzz

$(BUILD)/tests/fuzz/replay $(BUILD)/tests/fuzz/libfuzzer: $(BUILD)/tests/fuzz/%: \
		$(BUILD)/tests/fuzz/main_%.o $(filter-out $(BUILD)/tests/fuzz/main_%,$(FUZZ_OBJECTS)) \
		$(filter-out %/main.o $(BUILD)/cuda/%,$(CLI_OBJECTS) $(SERVER_OBJECTS)) $(BUILD)/libstarsift.a
	echo "  link    $@"
	$(LINK_PROGRAM) $(SQLITE_LIBRARY) -lm $(if $(filter libfuzzer,$*),-fsanitize=fuzzer)
