#!/bin/sh
# script.sh DEVICE_DIRECTORY SOURCE IN OUT ITEMS: adds 1 to each u32 of a file.
set -e
cd "$1"
mkdir programs/script
cp "$2" programs/script/image
cp "$3" buffers/script
echo "global=$5 local=256 script 1" >programs/script/kernels/add
cp buffers/script "$4"
rm -r programs/script buffers/script
