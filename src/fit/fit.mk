# Debian has no static NLopt. With a copy beside it, the program fits on a machine without packages.
NLOPT_LIBRARY := $(BUILD)/libnlopt.so.0
$(NLOPT_LIBRARY):
	mkdir -p $(@D)
	cp "$$($(CC) -print-file-name=$(@F))" $@

$(BUILD)/starsift: | $(NLOPT_LIBRARY)
