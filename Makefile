define HELP
make                 the programs and the library: with CUDA if nvcc is found, else for the CPU
make run             evaluate an example workunit on simulated stars
make install         the programs, their manuals, the library and the examples, under PREFIX
make uninstall       remove what that installed
make test            every test, then all again under ASan and UBSan (ONLY=WORD picks suites)
make test-programs   just build the tests; `python3 tests/run.py BUILD` runs them on any machine
make test-aarch64    cross-build for aarch64, and run the kernels' tests under qemu
make test-windows    cross-build for Windows, and test that program under wine
make windows         cross-build BUILD/windows/starsift.exe; likewise old-linux, aarch64 and macos
make fuzz            fuzz every reader with libFuzzer (FUZZ_SECONDS=180 each; ONLY=WORD picks)
make wheel           the Python package for any Linux with glibc 2.28, in BUILD/wheel
make dist            the source archive and the BOINC app versions, in BUILD/dist
make bench           the benchmark (PEER=PATH compares with milkyway_separation; BENCH_FLAGS=--help)
make lint            check the layout and run the linters; `make format` mends the layout
make clean           remove the build folder
make deps [GOAL...]  first install the Debian packages that are missing for the goals

Settings, on the command line or in local.mk:
BUILD=build          where everything is written
PREFIX=/usr/local    where to install; also LIBDIR=PREFIX/lib, and DESTDIR for packagers
NVCC=PATH            the CUDA compiler; empty builds for the CPU alone
FITS= ZLIB=          each, if empty, leaves out a kind of star file: FITS tables, or gzip's
CUDA_ARCHITECTURES   as in "86 90"; by default every generation that nvcc knows
BOINC_APIS=FOLDER    BOINC's libraries for the cross-builds, which `make dist` then includes
CC, CFLAGS, LDFLAGS  as usual
WERROR=1             warnings are errors
SANITIZE=1           build with ASan and UBSan
V=1                  show the commands
endef

-include local.mk
BUILD ?= build
CFLAGS ?= -O2 -g
LUA_CFLAGS ?= -isystem /usr/include/lua5.4
LUA_LIBRARY ?= lua5.4
FITS ?= 1
ZLIB ?= -l:libz.a
VERSION := $(shell sed -n 's/.*define STARSIFT_VERSION "\(.*\)"/\1/p' src/starsift.h)
SONAME := libstarsift.so.$(firstword $(subst ., ,$(VERSION)))

.PHONY: all run clean help deps
all:
ifndef V
.SILENT:
endif
.DELETE_ON_ERROR:
DRY_RUN := $(findstring n,$(firstword -$(MAKEFLAGS)))
MAKEFLAGS += --no-builtin-rules --no-print-directory

# Packages are installed while this file is read: before any variable below looks at the machine,
# and before any other goal starts, even under -j.
PACKAGES := gcc g++ libc6-dev liblua5.4-dev libxxhash-dev libsqlite3-dev python3
PACKAGES += $(if $(FITS),libcfitsio-dev) $(if $(ZLIB),zlib1g-dev)
PACKAGES += libcmocka-dev libboinc-app-dev $(filter clang,$(CC))
OPENCL_PACKAGES := ocl-icd-libopencl1 pocl-opencl-icd
PACKAGES_test := libcurl4 libx11-6 libxss1 locales man-db pkgconf python3-scipy python3-venv
PACKAGES_test += $(OPENCL_PACKAGES) oclgrind
PACKAGES_aarch64 := gcc-aarch64-linux-gnu libc6-dev-arm64-cross
PACKAGES_test-aarch64 := $(PACKAGES_aarch64) qemu-user
PACKAGES_windows := gcc-mingw-w64-x86-64-posix libz-mingw-w64-dev dpkg-dev
PACKAGES_test-windows := $(PACKAGES_windows) wine wine64 $(OPENCL_PACKAGES)
PACKAGES_old-linux := dpkg-dev
PACKAGES_macos := dpkg-dev
PACKAGES_fuzz := clang libclang-rt-dev
PACKAGES_lint := clang-format clang-tidy shellcheck flake8 mypy python3-venv
PACKAGES_wheel := dpkg-dev python3-venv
PACKAGES_format := clang-format
# A port can run tasks only with a BOINC API, which Debian lacks: see docs/operators.md.
DIST_PORTS := $(if $(BOINC_APIS),$(or $(notdir $(wildcard \
	$(addprefix $(BOINC_APIS)/,old-linux windows aarch64 macos))),\
	$(error $(BOINC_APIS) has no folder old-linux, windows, aarch64 or macos)))
PACKAGES_dist := $(foreach port,$(DIST_PORTS),$(PACKAGES_$(port)))
PACKAGES += $(foreach goal,$(MAKECMDGOALS),$(PACKAGES_$(goal)))
ifneq ($(filter deps,$(MAKECMDGOALS)),)
MISSING := $(filter-out $(shell dpkg-query -Wf '$${db:Status-Status} $${Package}\n' $(PACKAGES) \
	2>/dev/null | sed -n 's/^installed //p'),$(PACKAGES))
APT := $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get -q
ifneq ($(if $(DRY_RUN),,$(MISSING)),)
$(shell { $(APT) update; $(APT) install -y --no-install-recommends $(MISSING); } >&2)
$(if $(filter 0,$(.SHELLSTATUS)),,$(error could not install the Debian packages $(MISSING)))
endif
endif
deps:
	echo "$(if $(MISSING),Installed $(MISSING),No package is missing)."

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wvla -Wcast-qual $(if $(WERROR),-Werror)
SANITIZERS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all \
	-fno-omit-frame-pointer
SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE -Isrc -I. $(LUA_CFLAGS) $(CPPFLAGS) $(WARNINGS) \
	$(if $(FITS),-DWITH_FITS) $(if $(ZLIB),-DWITH_ZLIB)
# No fused multiply-adds unless asked for: the digits must not depend on the compiler's mood.
CODE_FLAGS := -ffp-contract=off -fno-math-errno -fPIC -fno-semantic-interposition -pthread \
	$(if $(SANITIZE),$(SANITIZERS)) $(CFLAGS)

# Only the kernels get instruction-set flags; the program picks among them as it starts.
FLAGS_src/cpu/kernels_avx2.c := -mavx2 -mfma
FLAGS_src/cpu/kernels_avx512.c := -mavx512f -mavx512dq -mfma
X86_SOURCES := src/cpu/kernels_avx2.c src/cpu/kernels_avx512.c
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)
FOREIGN_SOURCES := $(if $(filter x86_64-%,$(MACHINE)),,$(X86_SOURCES))
FOREIGN_SOURCES += $(if $(filter aarch64-% arm64-%,$(MACHINE)),,src/cpu/kernels_neon.c)
WINDOWS := $(filter %-mingw32,$(MACHINE))
FOREIGN_SOURCES += $(if $(WINDOWS),src/base/posix.c,$(wildcard src/base/windows*.c))
FOREIGN_SOURCES += $(if $(FITS),,src/input/fits.c) $(if $(ZLIB),,src/input/gzip.c)

# A file named for the checksum of some settings: what depends on it is rebuilt when they change.
stamp = $(BUILD)/stamps/$1.$(firstword $(shell echo '$(subst ','\'',$2)' | cksum))
objects = $(patsubst %,$(BUILD)/%.o,$(basename $1))

include cuda/cuda.mk
include opencl/opencl.mk

LIBRARY_OBJECTS := $(call objects,$(GPU_SOURCES) \
	$(filter-out src/cli/% $(FOREIGN_SOURCES),$(wildcard src/*/*.c)))
CLI_OBJECTS := $(call objects,$(wildcard src/cli/*.c boinc/client/*.c))
LIBRARIES := $(ZLIB) -lm $(if $(WINDOWS),,-ldl) $(LDLIBS)
LINK := $(CC) $(CODE_FLAGS) $(LDFLAGS)
STATIC_LUA ?= -l:lib$(LUA_LIBRARY).a
# Lua is static in programs, so that they run on volunteers' machines as they are.
LINK_PROGRAM = $(LINK) -o $@ $(filter %.o %.a,$^) $(STATIC_LUA) $(LIBRARIES)
LINK_SHARED = $(LINK) -shared -Wl,-soname,$(SONAME),--version-script,src/libstarsift.map -o $@ \
	$(LIBRARY_OBJECTS) -l$(LUA_LIBRARY) $(LIBRARIES)

CC_VERSION ?= $(shell $(CC) --version 2>&1 | head -1)
C_STAMP := $(call stamp,c,$(CC) $(CC_VERSION) $(SOURCE_FLAGS) \
	$(CODE_FLAGS) $(foreach source,$(X86_SOURCES),$(FLAGS_$(source))))
LINK_STAMP := $(call stamp,link,$(LINK) $(LUA_LIBRARY) $(LIBRARIES) \
	$(patsubst $(BUILD)/%,%,$(LIBRARY_OBJECTS) $(CLI_OBJECTS)))

all: $(BUILD)/starsift $(BUILD)/libstarsift.a $(BUILD)/libstarsift.so
	echo "Built $(BUILD)/starsift and libstarsift $(GPU_SUMMARY)."

$(BUILD)/starsift $(BUILD)/starsift.exe: $(CLI_OBJECTS) $(BUILD)/libstarsift.a
	echo "  link    $@"
	$(LINK_PROGRAM)

$(BUILD)/libstarsift.a: $(LIBRARY_OBJECTS) $(LINK_STAMP)
	rm -f $@
	$(AR) rcs $@ $(LIBRARY_OBJECTS)

$(BUILD)/libstarsift.so: $(LIBRARY_OBJECTS) $(LINK_STAMP) src/libstarsift.map
	echo "  link    $@"
	$(LINK_SHARED)
	ln -sf libstarsift.so $(BUILD)/$(SONAME)

$(BUILD)/%.o: %.c $(C_STAMP)
	echo "  compile $<"
	mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(FLAGS_$<) $(CODE_FLAGS) -MMD -MP -c -o $@ $<

$(C_STAMP) $(CUDA_STAMP) $(LINK_STAMP):
	mkdir -p $(@D)
	rm -f $(basename $@).*
	touch $@

run: all $(BUILD)/example-stars.txt
	$(BUILD)/starsift run params/example.lua $(BUILD)/example-stars.txt

$(BUILD)/example-stars.txt: params/example.lua $(BUILD)/starsift
	$(BUILD)/starsift simulate $< --count 50000 --seed 1 -o $@

# BUILD may name any folder, so only one that holds our stamps is removed.
clean:
	if [ -d '$(BUILD)/stamps' ] && [ ! -e '$(BUILD)/Makefile' ]; then rm -rf '$(BUILD)'; fi

help:
	: $(info $(HELP))

include boinc/server/server.mk
include tests/tests.mk
include install/ports.mk
include tests/aarch64.mk
include tests/windows/windows.mk
include boinc/boinc.mk
include install/install.mk
include python/python.mk

-include $(wildcard $(patsubst %.o,%.d,$(LIBRARY_OBJECTS) $(CLI_OBJECTS) $(TEST_OBJECTS)))
