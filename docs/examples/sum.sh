#!/bin/sh
# Adds integers, by a reduction in local memory.     seq 1000000 | xpu with ./sum.sh
set -eu
gpu=$XPU_CONTEXT

mkdir -p "$gpu/programs/sum"
cp "$(dirname "$0")/sum.cl" "$gpu/programs/sum/image"
cat >"$gpu/buffers/numbers@i64"
count=$(($(stat -c %s "$gpu/buffers/numbers") / 8))

# 64 groups leave a sum each, and one more group adds those.
cat >"$gpu/ctl" <<END
alloc sums 512
alloc total 8
run sum/sum groups=64 local=128 numbers $count sums local:1K
run sum/sum groups=1 local=64 sums 64 total local:512
END
cat "$gpu/buffers/total@i64"
