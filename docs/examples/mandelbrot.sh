#!/bin/sh
# Draws the Mandelbrot set.     xpu with ./mandelbrot.sh > picture.ppm
set -eu
gpu=$XPU_CONTEXT width=800 height=400

mkdir -p "$gpu/programs/mandelbrot"
cp "$(dirname "$0")/mandelbrot.cl" "$gpu/programs/mandelbrot/image"
cat >"$gpu/ctl" <<END
alloc picture $((3 * width * height))
run mandelbrot/mandelbrot global=$width,$height rgb=picture centre=-0.65,0 span=4.6
END

printf 'P6 %d %d 255\n' $width $height
cat "$gpu/buffers/picture"
