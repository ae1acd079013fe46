#!/bin/sh
# Moves bodies under gravity, in steps of 0.01.     xpu with ./nbody.sh 1000 < bodies.txt
# A body is a line of seven numbers: mass, x y z, and velocity.
set -eu
gpu=$XPU_CONTEXT steps=$1

mkdir -p "$gpu/programs/nbody"
cp "$(dirname "$0")/nbody.cl" "$gpu/programs/nbody/image"
cat >"$gpu/buffers/bodies@f32"
count=$(($(stat -c %s "$gpu/buffers/bodies") / 28))

# One leapfrog step is stored, and one write runs them all.
cat >"$gpu/graphs/step" <<END
run nbody/drift global=$count bodies dt=0.005
run nbody/kick global=$count bodies dt=0.01
run nbody/drift global=$count bodies dt=0.005
END
echo "replay step $steps" >"$gpu/ctl"

paste -d ' ' - - - - - - - <"$gpu/buffers/bodies@f32"
