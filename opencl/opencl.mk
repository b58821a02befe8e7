# The OpenCL backend needs nothing to build: the program loads the driver, which compiles the kernels.

GPU_SOURCES += $(wildcard opencl/*.c opencl/*.cl)

# OpenCL C has what these give, but not the headers.
EMPTY_HEADERS := $(addprefix $(BUILD)/opencl/empty/,math.h stdalign.h stdbool.h stddef.h)
$(EMPTY_HEADERS):
	mkdir -p $(@D)
	touch $@

# kernels_NAME.cl, with all that it includes, becomes the text opencl_NAME_source.
$(BUILD)/%.o: %.cl $(C_STAMP) | $(EMPTY_HEADERS)
	echo "  compile $<"
	$(CC) -E -P -undef -nostdinc -Isrc -I. -I$(BUILD)/opencl/empty -x c -MMD -MP -MF $(@:.o=.d) \
		-MT $@ -o $(@:.o=.i) $<
	{ echo 'const char $(*F:kernels_%=opencl_%)_source[] = {'; \
		od -An -v -td1 $(@:.o=.i) | sed 's/[0-9][0-9]*/&,/g'; echo '0};'; } | \
		$(CC) -fPIC -x c -c -o $@ -
