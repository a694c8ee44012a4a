# Side-by-side runs against other benchmarks, and the DRAM counter proof: scripts/compare/README.md.
.PHONY: yardstick compare proof

yardstick: $(BUILD)/yardstick

$(BUILD)/yardstick: scripts/yardstick.cu src/kernels/list.h src/cuda/timer.h \
		$(BUILD)/obj/src/cuda/timer.o $(BUILD)/obj/cuda_stream.o
	$(if $(NVCC),,$(error The yardstick needs the CUDA Toolkit: put nvcc on PATH or set NVCC))
	$(NVCC) -std=c++17 -O3 $(ARCH_FLAGS) --threads 0 -Isrc -Xcompiler -Wall,-Wextra \
		$(filter %.cu %.o,$^) -o $@

compare: $(BUILD)/polystream $(if $(NVCC),$(BUILD)/yardstick)
	scripts/polystream-compare --polystream $(BUILD)/polystream $(COMPARE_ARGS)

proof: $(BUILD)/polystream
	scripts/polystream-proof --polystream $(BUILD)/polystream $(PROOF_ARGS)
