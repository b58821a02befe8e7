# Builds build/starsift and the library: with CUDA if nvcc is found, otherwise for the CPU alone.
-include local.mk

BUILD ?= build
CFLAGS ?= -O2 -g
NVCC ?= $(shell command -v nvcc)

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wvla -Wcast-qual
# No fused multiply-adds unless asked for: the digits must not depend on the compiler's mood.
PROJECT_CFLAGS := -std=c11 -D_GNU_SOURCE -Isrc -I. -ffp-contract=off -fno-math-errno -fPIC -pthread \
	-isystem /usr/include/lua5.4 $(WARNINGS)
LDLIBS := -l:liblua5.4.a -lm -pthread

LIBRARY_SOURCES := $(filter-out src/cli/%,$(wildcard src/*.c src/*/*.c))
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/%.o)
CLI_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/cli/*.c))
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))

# Only the kernels get instruction-set flags; the program picks among them as it starts.
$(BUILD)/src/cpu/kernels_avx2.o: ISA_FLAGS := -mavx2 -mfma
$(BUILD)/src/cpu/kernels_avx512.o: ISA_FLAGS := -mavx512f -mavx512dq -mfma

ifeq ($(NVCC),)
LIBRARY_OBJECTS += $(patsubst %.c,$(BUILD)/%.o,$(wildcard cuda/absent.c))
else
CUDA_HOME := $(abspath $(dir $(realpath $(NVCC)))..)
CUDA_ARCHITECTURES ?= 90
LIBRARY_OBJECTS += $(patsubst %.c,$(BUILD)/%.o,$(filter-out cuda/absent.c,$(wildcard cuda/*.c)))
LIBRARY_OBJECTS += $(patsubst %.cu,$(BUILD)/%.o,$(wildcard cuda/*.cu))
PROJECT_CFLAGS += -isystem $(CUDA_HOME)/include
LDLIBS += -L$(CUDA_HOME)/lib64 -lcudart_static -ldl -lrt
endif

all: $(BUILD)/starsift

$(BUILD)/libstarsift.a: $(LIBRARY_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/starsift: $(CLI_OBJECTS) $(BUILD)/libstarsift.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(TEST_SUPPORT) $(BUILD)/libstarsift.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(LDLIBS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(ISA_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.o: %.cu
	@mkdir -p $(@D)
	$(NVCC) -O3 -std=c++17 -Isrc -I. --fmad=false -lineinfo \
		-Xcompiler -fPIC,-fno-exceptions,-fno-threadsafe-statics \
		$(foreach a,$(CUDA_ARCHITECTURES),-gencode arch=compute_$a,code=sm_$a) -MMD -MP -c -o $@ $<

.SECONDARY:
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
