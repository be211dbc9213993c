package isa

// callingConvKeywords maps the numeric spelling of each calling convention that AMDGPU distinguishes to its keyword.
// The numbers are those of LLVM's CallingConv.h.
var callingConvKeywords = map[string]string{"cc 76": "spir_kernel", "cc 87": "amdgpu_vs", "cc 88": "amdgpu_gs", "cc 89": "amdgpu_ps",
	"cc 90": "amdgpu_cs", "cc 91": "amdgpu_kernel", "cc 93": "amdgpu_hs", "cc 95": "amdgpu_ls", "cc 96": "amdgpu_es",
	"cc 100": "amdgpu_gfx", "cc 104": "amdgpu_cs_chain", "cc 105": "amdgpu_cs_chain_preserve", "cc 124": "amdgpu_gfx_whole_wave"}

// CallingConvKeyword returns the keyword for a calling convention that is written as a number, such as "cc 91".
// It returns any other convention unchanged.
func CallingConvKeyword(convention string) string {
	if keyword, found := callingConvKeywords[convention]; found {
		return keyword
	}
	return convention
}
