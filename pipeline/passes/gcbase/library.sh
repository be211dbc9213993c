#!/usr/bin/env bash
# Regenerates library.tsv from llvm-22-dev: each library function that LLVM knows, and a letter for its result and each parameter.
set -euo pipefail
tr -d ' \n' <"$(llvm-config-22 --includedir)/llvm/Analysis/TargetLibraryInfo.td" | grep -oP 'TargetLibCall<"\K[^>]*' | LC_ALL=C sort |
	awk -F'"' 'BEGIN { print "# From the LLVM Project, under the Apache License 2.0 with LLVM Exceptions." }
	{
		types = $2
		gsub(/Void/, "v", types); gsub(/Ptr/, "p", types); gsub(/Floating|Flt|L?Dbl/, "f", types); gsub(/Ellip/, ".", types)
		gsub(/Same|Struct/, "*", types); gsub(/[A-Z][A-Za-z0-9]*/, "i", types); gsub(/[?].*|[][,]/, "", types)
		print $1 "\t" types
	}' >"$(dirname "$0")/library.tsv"
