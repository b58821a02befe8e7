# The Python package: what its build takes from this one, its tests' environment, and the wheel.

.PHONY: package-files python-package lint-package wheel

PACKAGE := $(BUILD)/python/starsift
ENVIRONMENT := $(BUILD)/python/environment
STRIP ?= $(shell $(CC) -print-prog-name=strip)

# For python/hatch_build.py, which names the folder. The library looks for cfitsio beside itself.
package-files: $(PACKAGE)/libstarsift.so $(BUILD)/starsift
	$(STRIP) -o '$(PACKAGE_FOLDER)/libstarsift.so' $(PACKAGE)/libstarsift.so
	$(STRIP) -o '$(PACKAGE_FOLDER)/starsift' $(BUILD)/starsift
	cp $(PACKAGE_EXTRAS) params/example.lua '$(PACKAGE_FOLDER)'

$(PACKAGE)/libstarsift.so: $(LIBRARY_OBJECTS) $(LINK_STAMP) src/libstarsift.map
	echo "  link    $@"
	mkdir -p $(@D)
	$(LINK_SHARED) -Wl,-rpath,'$$ORIGIN'

$(ENVIRONMENT)/ready: python/requirements.txt
	echo "  install $<"
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip -q --disable-pip-version-check install --no-compile -r $<
	touch $@

# Settings on make's command line reach the make that pip starts, through MAKEFLAGS.
python-package: all $(PACKAGE)/libstarsift.so $(ENVIRONMENT)/ready
	echo "  install the Python package"
	$(ENVIRONMENT)/bin/pip -q --disable-pip-version-check install --no-build-isolation --no-deps \
		--force-reinstall .

test: python-package

# With that environment's mypy, as Debian's is too old for NumPy's types.
lint-package: $(ENVIRONMENT)/ready
	$(ENVIRONMENT)/bin/mypy --cache-dir $(BUILD)/lint/mypy-package
lint: lint-package

# The original release, as Debian's archive has it.
$(BUILD)/cfitsio-source:
	echo "  unpack  cfitsio's source"
	$(call debian_source,--tar-only cfitsio)
	tar -C $@.new -xf $@.new/cfitsio_*.orig.tar.*z
	mv $@.new/cfitsio-*/ $@
	rm -r $@.new

wheel: $(ENVIRONMENT)/ready | $(LUA_SOURCE) $(BUILD)/cfitsio-source
	$(if $(NVCC),$(if $(CUDA_LICENSE),,$(error name the CUDA licence with CUDA_LICENSE=FILE)))
	NVCC='$(NVCC)' CUDA_ARCHITECTURES='$(CUDA_ARCHITECTURES)' \
		CUDA_LICENSE='$(if $(NVCC),$(CUDA_LICENSE))' \
		python/make_wheel $(BUILD)/wheel $(ENVIRONMENT)/bin/python $|
