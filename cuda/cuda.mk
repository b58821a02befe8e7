# Finds the CUDA toolkit, and sets GPU_SOURCES and GPU_SUMMARY with or without it. Only nvcc itself
# is used: the program carries its kernels, and loads the driver when it needs it.

ifeq ($(origin NVCC),undefined)
NVCC := $(firstword $(shell command -v nvcc) \
	$(wildcard $(addsuffix /bin/nvcc,$(CUDA_HOME) /usr/local/cuda)))
endif

ifeq ($(NVCC),)

GPU_SOURCES := $(wildcard cuda/absent.c)
GPU_SUMMARY := for the CPU alone (no nvcc)

else

NVCC_VERSION := $(shell $(NVCC) --version | sed -n 's/.*release .*, V//p')
$(if $(NVCC_VERSION),,$(error $(NVCC) does not run; `make NVCC=` builds for the CPU alone))

# For its licence, and for clang-tidy.
TOOLKIT := $(filter-out /usr,$(abspath $(dir $(realpath $(shell command -v $(NVCC))))..))

# Code for sm_X0 runs on every sm_Xy. sm_86 has its own, which also serves sm_89, as those cards
# have twice sm_80's float units. The PTX of the last serves cards that are yet to come.
ifeq ($(CUDA_ARCHITECTURES),)
override CUDA_ARCHITECTURES := $(shell $(NVCC) --list-gpu-code | sed 's/sm_//' | sort -n | \
	grep -Ex '75|86|([5-9]|[0-9]{2})0')
endif
NEWEST := $(lastword $(shell printf '%s\n' $(CUDA_ARCHITECTURES) | sort -n))

NVCC_FLAGS := -fatbin -std=c++17 -Isrc -I. --fmad=false -Xfatbin -compress-all \
	-Wno-deprecated-gpu-targets $(if $(WERROR),--Werror all-warnings) \
	$(foreach sm,$(CUDA_ARCHITECTURES),-gencode arch=compute_$(sm),code=sm_$(sm)) \
	-gencode arch=compute_$(NEWEST),code=compute_$(NEWEST) $(NVCCFLAGS)

GPU_SOURCES := $(filter-out cuda/absent.c,$(wildcard cuda/*.c cuda/*.cu))
GPU_SUMMARY := for the CPU and CUDA $(NVCC_VERSION) ($(CUDA_ARCHITECTURES:%=sm_%) and PTX)
CUDA_STAMP := $(call stamp,cuda,$(NVCC) $(NVCC_VERSION) $(NVCC_FLAGS))

FLAGS_cuda/driver.c := -DCUDA_MAJOR=$(firstword $(subst ., ,$(NVCC_VERSION)))
$(call objects,$(GPU_SOURCES)): $(CUDA_STAMP)

# kernels_NAME.cu becomes the array cuda_NAME_image.
$(BUILD)/%.o: %.cu
	echo "  compile $<"
	mkdir -p $(@D)
	$(NVCC) $(NVCC_FLAGS) -MMD -MP -MF $(@:.o=.d) -MT $@ -o $(@:.o=.fatbin) $<
	{ echo '_Alignas(16) const unsigned char $(*F:kernels_%=cuda_%)_image[] = {'; \
		od -An -v -tu1 $(@:.o=.fatbin) | sed 's/[0-9][0-9]*/&,/g'; echo '};'; } | \
		$(CC) -fPIC -x c -c -o $@ -

endif
