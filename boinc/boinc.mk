# `make dist`, and what the tests under BOINC need.

.PHONY: dist

# The file name under which programs load the installed release of a library.
soname = $(or $(shell objdump -p "$$($(CC) -print-file-name=lib$1.so)" 2>/dev/null | \
	sed -n 's/^ *SONAME *//p'),lib$1.so)

# With copies beside it, the program also runs as a task on a machine without BOINC's packages.
BOINC_LIBRARIES := $(BUILD)/$(call soname,boinc) $(BUILD)/$(call soname,boinc_api)
$(BOINC_LIBRARIES):
	mkdir -p $(@D)
	cp "$$($(CC) -print-file-name=$(@F))" $@

CUDA_LICENSE ?= $(firstword $(wildcard $(addprefix $(TOOLKIT)/,EULA.txt \
	dist-info/nvidia_cuda_runtime*/licenses/License.txt) \
	/usr/share/doc/cuda-cudart-*/copyright /usr/share/doc/nvidia-cuda-dev/copyright))

dist: $(BUILD)/starsift $(BUILD)/starsift-server $(BOINC_LIBRARIES) $(DIST_PORTS)
	BOINC_APIS='$(BOINC_APIS)' CUDA_VERSION='$(NVCC_VERSION)' CUDA_PORTS='$(CUDA_PORTS)' \
		CUDA_ARCHITECTURES='$(CUDA_ARCHITECTURES)' CUDA_LICENSE='$(CUDA_LICENSE)' \
		boinc/make_dist $(BUILD) $(VERSION) $(MACHINE) $(notdir $(BOINC_LIBRARIES)) $(DIST_PORTS)
	install/make_archive $(BUILD)/dist $(VERSION)

# Installing the client's package would start a system service, so the tests only unpack it.
BOINC_CLIENT := $(BUILD)/tests/boinc-client
$(BOINC_CLIENT):
	echo "  unpack  boinc-client"
	rm -rf $@.new && mkdir -p $@.new
	cd $@.new && { apt-get -qq download boinc-client || \
		{ $(or $(APT),false) update && apt-get -qq download boinc-client; }; }
	dpkg-deb --extract $@.new/boinc-client_*.deb $@.new
	mv $@.new $@

test-programs: $(BOINC_LIBRARIES)
test: dist $(BOINC_CLIENT)
