# `make install`, `make uninstall`, and what is built only to be installed.

.PHONY: install uninstall

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

CODE_FOLDERS += install

# Through the environment, so that a path may hold blanks and quotes.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export LIBDIR := $(LIBDIR)
install uninstall: export DESTDIR := $(DESTDIR)

install: all
	install/place_files install $(VERSION) $(BUILD)

uninstall:
	install/place_files uninstall $(VERSION) $(BUILD)

all: $(BUILD)/install/libstarsift.a $(BUILD)/install/starsift.pc

# One object that shows only what starsift.h declares: a user may have an `allocate` or a `warn`.
$(BUILD)/install/libstarsift.a: $(call objects,$(wildcard src/library/*.c)) $(BUILD)/libstarsift.a
	mkdir -p $(@D)
	$(CC) -r -nostdlib -o $(@:.a=.o) $^
	$(OBJCOPY) --wildcard --keep-global-symbol='starsift_*' $(@:.a=.o)
	rm -f $@
	$(AR) rcs $@ $(@:.a=.o)

# All but the folders, which are known only on installing.
$(BUILD)/install/starsift.pc: install/starsift.pc.in src/starsift.h $(LINK_STAMP)
	mkdir -p $(@D)
	sed -e 's|@VERSION@|$(VERSION)|' \
		-e 's|@LIBRARIES@|$(strip -l$(LUA_LIBRARY) $(LIBRARIES))|' $< >$@
