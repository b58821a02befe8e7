# `make aarch64` cross-builds against Debian's libraries; `make test-aarch64` runs tests under qemu.

.PHONY: aarch64 test-aarch64 emulated-tests

AARCH64 := $(BUILD)/aarch64
ARM64_ROOT := $(AARCH64)/debian
ARM64_LIBRARIES := $(ARM64_ROOT)/usr/lib/aarch64-linux-gnu
ARM64_PACKAGES := liblua5.4-0 liblua5.4-dev libcmocka0 libcmocka-dev libsqlite3-dev
ARM64_PACKAGES += zlib1g-dev
ARM64_APT := apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
	-o Dir::State::Lists="$$PWD/lists" -o Dir::Cache="$$PWD" -o Dir::State::Status=/dev/null

# Only unpacked, so the machine's own packages stay as they are.
$(ARM64_ROOT):
	echo "  unpack  $(ARM64_PACKAGES) for arm64"
	rm -rf $@.new && mkdir -p $@.new/lists/partial
	cd $@.new && $(ARM64_APT) update && $(ARM64_APT) download $(ARM64_PACKAGES)
	for package in $@.new/*.deb; do dpkg-deb --extract $$package $@.new || exit; done
	rm -r $@.new/lists $@.new/*.deb
	mv $@.new $@

aarch64 test-aarch64: | $(ARM64_ROOT)
	$(MAKE) BUILD=$(AARCH64) NVCC= CC='aarch64-linux-gnu-gcc -B$(ARM64_LIBRARIES)/' \
		AR=aarch64-linux-gnu-ar CPPFLAGS='-isystem $(ARM64_ROOT)/usr/include/aarch64-linux-gnu' \
		$(if $(filter test-%,$@),all emulated-tests,$(AARCH64)/starsift)

EMULATED_TESTS := $(addprefix emulate/,model gauss_rule accuracy reduced gradient lattice library \
	survey)
.PHONY: $(EMULATED_TESTS)
emulated-tests: $(EMULATED_TESTS)
$(EMULATED_TESTS): emulate/%: $(BUILD)/tests/unit/test_%
	qemu-aarch64 -L /usr/aarch64-linux-gnu $<
