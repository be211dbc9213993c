#!/usr/bin/env bash
# Regenerates the tables of the targets named, such as amdgpu or mips. Needs g++, llvm-22-dev and libzstd-dev.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for target in "$@"; do
	# shellcheck disable=SC2046 # llvm-config prints several words
	g++ -w $(llvm-config-22 --cxxflags) "$root/$target/tablegen/main.cpp" -o "$scratch/tablegen" \
		$(llvm-config-22 --link-static --ldflags --libs "${target}codegen") -lz -lzstd
	"$scratch/tablegen" "$root"
done
find "$root" -name '*_gen.go' -exec gofmt -w {} +
