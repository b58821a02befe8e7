# The file name under which programs load the installed release of a library.
soname = $(or $(shell objdump -p "$$($(CC) -print-file-name=lib$1.so)" 2>/dev/null | \
	sed -n 's/^ *SONAME *//p'),lib$1.so)

# Debian has no static NLopt. With a copy beside it, the program fits on a machine without packages.
NLOPT_LIBRARY := $(BUILD)/$(call soname,nlopt)
$(NLOPT_LIBRARY):
	mkdir -p $(@D)
	cp "$$($(CC) -print-file-name=$(@F))" $@

$(BUILD)/starsift: | $(NLOPT_LIBRARY)
