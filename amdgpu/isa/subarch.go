package isa

// LLVM 23's triples, such as amdgpu9.42-amd-amdhsa, whose subarchitecture implies a CPU.

import (
	"slices"
	"strings"
)

// familyCPUs holds the CPU of each subarchitecture that is a family (AMDGPU::getArchNameFromSubArch).
var familyCPUs = map[string]string{"6": "gfx600", "7": "gfx700", "8": "gfx801", "9": "gfx9-generic", "9.4": "gfx9-4-generic", "9.5": "gfx9-4-generic",
	"10": "gfx10-1-generic", "10.1": "gfx10-1-generic", "10.3": "gfx10-3-generic", "11": "gfx11-generic", "11.7": "gfx11-7-generic",
	"12": "gfx12-generic", "12.5": "gfx12-5-generic", "13": "gfx13-generic"}

// newerCPUs lists the CPUs that LLVM 23 added.
var newerCPUs = []string{"gfx1154", "gfx11-7-generic", "gfx1170", "gfx1171", "gfx1172", "gfx12-5-generic", "gfx13-generic", "gfx1310"}

// IsNewerArchitecture reports whether architecture, the first component of a triple, is one of LLVM 23's names for amdgcn.
func IsNewerArchitecture(architecture string) bool { return strings.HasPrefix(architecture, "amdgpu") }

// findTripleCPU returns the CPU that the subarchitecture of triple implies, or "" if triple has none. isValid is false for an
// unknown subarchitecture.
func findTripleCPU(triple string) (cpu string, isValid bool) {
	architecture, _, _ := strings.Cut(triple, "-")
	version, isNewer := strings.CutPrefix(architecture, "amdgpu")
	if !isNewer || version == "" {
		return "", true
	}
	if cpu, isFamily := familyCPUs[version]; isFamily {
		return cpu, true
	}
	major, minor, _ := strings.Cut(version, ".")
	cpu = "gfx" + major + minor
	_, isKnown := cpuTable.Find(cpu)
	return cpu, len(minor) == 2 && (isKnown || slices.Contains(newerCPUs, cpu))
}
