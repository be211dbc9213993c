package cli

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
)

// The files in testdata/version1 are recordings of llc 22 and clang 22 in format version 1, as users have stored them. Every release
// must open them, so they are never regenerated. scale.log.gz is llc's own -print-changed output for the command of scale.mirstep.
func TestVersion1RecordingsOpen(t *testing.T) {
	t.Setenv("PATH", "")
	t.Chdir("testdata/version1")
	for path, digest := range map[string]string{"scale.mirstep": "b9862321f9d0b2e7", "crash.mirstep": "89355957270dc388", "exit-mask.mirstep": "9b9a37010093206a", "two-targets.mirstep": "a91d100cf96ae457"} {
		if !strings.HasPrefix(fmt.Sprintf("%x", sha256.Sum256([]byte(readFile(t, path)))), digest) {
			t.Errorf("%s has been changed", path)
		}
	}
	for _, c := range [][]string{
		{"compare scale.log.gz", "scale.mirstep", "no difference in 1 function", "status 0"},
		{"trace -into all", "scale.mirstep", "amdgpu-isel, traced", "S_LSHL2_ADD_U32 replaced by V_LSHL_ADD_U32_e64", "moveToVALUImpl", "branch-folder, traced", "status 0"},
		{"trace -into greedy#3", "scale.mirstep", "%30 assigned to $vgpr1", "status 0"},
		{"why -step 1 -into liveintervals", "scale.mirstep", "from a watchpoint", "LiveIntervalCalc::extendToUses", "status 0"},
		{"trace -run-pass=si-fix-sgpr-copies", "scale.mirstep", "gfx1100", "identical", "status 0"},
		{"export -step 89", "scale.mirstep", "-mcpu=gfx1100", "-stop-after=machine-sink", "define amdgpu_kernel void @scale", "status 0"},
		{"trace", "crash.mirstep", "the compiler crashed in Post-RA pseudo instruction expansion pass, on @signed_half", "status 1"},
		{"trace -into postrapseudos", "crash.mirstep", "SIGSEGV", "SIInstrInfo::copyPhysReg", "COPY killed renamable $sgpr2_hi16", "status 1"},
		{"why %8", "exit-mask.mirstep", "%8 of the file is %9 in llc's dumps", "V_CMP_LT_U32_e64", "status 0"},
		{"run -verify-behaviour", "exit-mask.mirstep", "machine-cse changes behaviour", "status 1"},
		{"trace", "two-targets.mirstep", "@_Z4kernPii [gfx1100]", "@_Z4kernPii (2) [gfx90a]", "status 0"},
	} {
		result := captureResult("", c[0], c[1])
		assertInOrder(t, result, c[2:]...)
		if strings.Contains(result, "not known") {
			t.Errorf("%s %s: %s", c[0], c[1], result)
		}
	}
}
