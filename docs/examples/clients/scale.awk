#!/usr/bin/awk -f
# Multiplies numbers by the first.     xpu with ./scale.awk 2.5 1 2 3 4

# awk stops by itself if a write fails, and the file `error` then says why.
function put(path, text) {
	print text > (gpu path)
	close(gpu path)
}

BEGIN {
	gpu = ENVIRON["XPU_CONTEXT"] "/"
	for (i = 2; i < ARGC; i++)
		numbers = numbers " " ARGV[i]

	system("mkdir -p \"$XPU_CONTEXT/programs/scale\"")    # awk has no mkdir of its own
	put("programs/scale/image",
	    "kernel void scale(float a, global float *x) { x[get_global_id(0)] *= a; }")
	put("buffers/x@f32", numbers)
	put("programs/scale/kernels/scale", "global=" (ARGC - 2) " " ARGV[1] " x")

	while ((getline number < (gpu "buffers/x@f32")) > 0)
		print number
}
