# Cross-builds: each is this Makefile again, with another compiler, in BUILD/PORT.

.PHONY: windows old-linux macos
CUDA_PORTS := windows old-linux

# Debian has Lua for Linux alone, so the others compile its source package, with Debian's patches.
LUA_SOURCE ?= $(BUILD)/lua-source
SOURCE_APT := apt-get -qq -o Dir::Etc::SourceList="$$PWD/sources.list" -o Dir::Etc::SourceParts=- \
	-o Dir::State::Lists="$$PWD/lists" -o Dir::Cache="$$PWD" -o APT::Sandbox::User=root
define debian_source
	rm -rf $@.new && mkdir -p $@.new/lists/partial
	apt-get indextargets --format 'deb-src $$(REPO_URI) $$(RELEASE) main' 'Label: Debian' | \
		sort -u >$@.new/sources.list
	cd $@.new && $(SOURCE_APT) update && $(SOURCE_APT) source $1 >/dev/null
endef
$(BUILD)/lua-source:
	echo "  unpack  Lua's source"
	$(call debian_source,lua5.4)
	mv $@.new/lua5.4-*/src $@
	echo '#define DEB_HOST_MULTIARCH ""' >$@/lua5.4-deb-multiarch.h
	rm -r $@.new

# The sandbox opens no other library of Lua's.
LUA_FILES := api auxlib baselib code ctype debug do dump func gc lex mathlib mem object opcodes \
	parser state string strlib table tablib tm undump utf8lib vm zio
LUA_OBJECTS := $(LUA_FILES:%=$(BUILD)/lua/l%.o)
$(LUA_OBJECTS): $(BUILD)/lua/%.o: $(C_STAMP)
	mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CODE_FLAGS) -c -o $@ $(LUA_SOURCE)/$*.c
ifeq ($(STATIC_LUA),)
$(BUILD)/starsift $(BUILD)/starsift.exe: $(LUA_OBJECTS)
endif

# Debian's xxhash.h is all that is needed of xxHash, but its folder would bring glibc's headers.
PORT_HEADERS := $(BUILD)/port-headers
$(PORT_HEADERS): /usr/include/xxhash.h /usr/include/zlib.h /usr/include/zconf.h
	mkdir -p $@
	cp $^ $@

PORT_SETTINGS = BUILD=$(BUILD)/$@ LUA_SOURCE=$(LUA_SOURCE) STATIC_LUA= FITS= \
	LUA_CFLAGS='-isystem $(LUA_SOURCE) -idirafter $(PORT_HEADERS)'

MINGW := x86_64-w64-mingw32
# Debian's MinGW never takes the stack for aligned to 32 bytes, which Windows does not promise.
windows: | $(LUA_SOURCE) $(PORT_HEADERS)
	$(MAKE) $(PORT_SETTINGS) CC=$(MINGW)-gcc-posix AR=$(MINGW)-ar \
		CPPFLAGS='-include src/base/windows_libc.h' LDFLAGS='-static -Wl,--stack,8388608' \
		$(BUILD)/$@/starsift.exe
	echo "Built $(BUILD)/$@/starsift.exe."

# For glibc 2.17. --sysroot alone would leave the compiler with this machine's own C library.
SYSROOT ?= $(abspath $(BUILD))/sysroot/x86_64-conda-linux-gnu/sysroot
$(abspath $(BUILD))/sysroot/%:
	micromamba create -qy -p $(abspath $(BUILD))/sysroot -c conda-forge sysroot_linux-64=2.17
old-linux: | $(LUA_SOURCE) $(PORT_HEADERS) $(SYSROOT)
	$(MAKE) $(PORT_SETTINGS) ZLIB="$$($(CC) -print-file-name=libz.a)" \
		CC='$(CC) --sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib64' \
		LDFLAGS='-L$(SYSROOT)/lib64 -L$(SYSROOT)/usr/lib64' $(BUILD)/$@/starsift
	echo "Built $(BUILD)/$@/starsift."

# `zig cc --version` would leave an a.o in the source tree.
ZIG ?= zig
macos: | $(LUA_SOURCE) $(PORT_HEADERS)
	$(MAKE) $(PORT_SETTINGS) NVCC= ZLIB= CC='$(ZIG) cc -target aarch64-macos.11.0' AR='$(ZIG) ar' \
		CC_VERSION="$$($(ZIG) version)" \
		CFLAGS='$(CFLAGS) -Wno-unused-command-line-argument -Wno-enum-float-conversion' \
		$(BUILD)/$@/starsift
	echo "Built $(BUILD)/$@/starsift."
