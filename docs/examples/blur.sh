#!/usr/bin/env bash
# Blurs a picture in any format that Netpbm reads.     xpu with ./blur.sh 4 photo.jpg > blurred.png
set -euo pipefail
gpu=$XPU_CONTEXT sigma=$1 file=$2

mkdir -p "$gpu/programs/blur"
cp "$(dirname "$0")/blur.cl" "$gpu/programs/blur/image"

# A PPM file is three lines of text, and then the pixels.
anytopnm "$file" | ppmtoppm | pamdepth 255 | {
	read -r _ && read -r width height && read -r _
	cat >"$gpu/buffers/picture"
	cat >"$gpu/ctl" <<-END
		alloc rows $((3 * width * height))
		run blur/blur cover=$width,$height picture rows size=$width,$height along=1,0 sigma=$sigma
		run blur/blur cover=$width,$height rows picture size=$width,$height along=0,1 sigma=$sigma
	END
	rawtoppm "$width" "$height" "$gpu/buffers/picture" | pnmtopng
}
