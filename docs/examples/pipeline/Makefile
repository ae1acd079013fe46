# Makes a histogram of the samples, from 0 to 255, in samples.txt.
#     XPU_CONTEXT=~/gpu/default make -f pipeline/Makefile
# The steps' results are buffers. They stay on the device, and make redoes only what is out of date.

gpu := $(or $(XPU_CONTEXT),$(error set XPU_CONTEXT to a device's directory))
buffers := $(gpu)/buffers
program := $(gpu)/programs/steps
size = $$(stat -c %s $<)

histogram.txt: $(buffers)/counts
	cat $<@u32 > $@

$(buffers)/counts: $(buffers)/clean $(program)/image
	echo alloc counts 1K > $(gpu)/ctl
	echo global=$(size) clean counts > $(program)/kernels/count

$(buffers)/clean: $(buffers)/samples $(program)/image
	echo alloc clean $(size) > $(gpu)/ctl
	echo global=$(size) samples clean > $(program)/kernels/despike

$(buffers)/samples: samples.txt
	cat $< > $@@u8

$(program)/image: $(dir $(MAKEFILE_LIST))steps.cl
	mkdir -p $(@D)
	cp $< $@

.DELETE_ON_ERROR:
