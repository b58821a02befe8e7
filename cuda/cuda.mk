# Finds the CUDA toolkit, and sets GPU_SOURCES, GPU_LIBRARIES and GPU_SUMMARY with or without it.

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

# Debian's own toolkit is where the compiler and the linker look anyway.
TOOLKIT := $(filter-out /usr,$(abspath $(dir $(realpath $(shell command -v $(NVCC))))..))
toolkit_folder = $(dir $(firstword $(wildcard $(foreach root,$(TOOLKIT),$(addprefix $(root)/,$1)))))
TARGET := targets/$(shell uname -m)-linux
CUDA_INCLUDE := $(addprefix -isystem ,$(call toolkit_folder,\
	$(addsuffix /cuda_runtime.h,include $(TARGET)/include)))
GPU_LIBRARIES := $(addprefix -L,$(call toolkit_folder,\
	$(addsuffix /libcudart_static.a,lib64 lib $(TARGET)/lib))) -lcudart_static -lrt

# Code for sm_X0 runs on every sm_Xy. sm_86 has its own, which also serves sm_89, as those cards
# have twice sm_80's float units. The PTX of the last serves cards that are yet to come.
ifeq ($(CUDA_ARCHITECTURES),)
override CUDA_ARCHITECTURES := $(shell $(NVCC) --list-gpu-code | sed 's/sm_//' | sort -n | \
	grep -Ex '75|86|([89]|[0-9]{2})0')
endif
NEWEST := $(lastword $(shell printf '%s\n' $(CUDA_ARCHITECTURES) | sort -n))

# Without exceptions or guarded statics the objects need no C++ library.
NVCC_FLAGS := -O3 -std=c++17 -Isrc -I. --fmad=false -Xfatbin -compress-all \
	-Xcompiler -fPIC,-fno-exceptions,-fno-threadsafe-statics,-ffp-contract=off \
	-Xcompiler -Wall,-Wextra $(if $(WERROR),-Xcompiler -Werror --Werror all-warnings) \
	$(foreach sm,$(CUDA_ARCHITECTURES),-gencode arch=compute_$(sm),code=sm_$(sm)) \
	-gencode arch=compute_$(NEWEST),code=compute_$(NEWEST) $(NVCCFLAGS)

GPU_SOURCES := $(filter-out cuda/absent.c,$(wildcard cuda/*.c cuda/*.cu))
GPU_SUMMARY := for the CPU and CUDA $(NVCC_VERSION) ($(CUDA_ARCHITECTURES:%=sm_%) and PTX)
CUDA_STAMP := $(call stamp,cuda,$(NVCC) $(NVCC_VERSION) $(NVCC_FLAGS) $(CUDA_INCLUDE))

$(foreach source,$(GPU_SOURCES),$(eval FLAGS_$(source) := $(CUDA_INCLUDE)))
$(call objects,$(GPU_SOURCES)): $(CUDA_STAMP)

$(BUILD)/%.o: %.cu
	echo "  compile $<"
	mkdir -p $(@D)
	$(NVCC) $(NVCC_FLAGS) -MMD -MP -c -o $@ $<

endif
