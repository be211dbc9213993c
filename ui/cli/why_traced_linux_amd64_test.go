package cli

import (
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
)

func TestSubjectIsFollowedThroughTracedPasses(t *testing.T) {
	run := func(command, subject string) string {
		return mustRun(t, command, subject, "-into", "all", "--", llvmtest.FindLLC(t), "-mtriple=amdgcn", "-mcpu=gfx1100", "../../fixtures/logs/scale.ll")
	}
	// In llc's dumps, si-fix-sgpr-copies replaces %25 by %30, si-fold-operands folds 9 into it, and it ends in $vgpr1.
	history := run("history", "%30")
	assertInOrder(t, history, "%30 is created by si-fix-sgpr-copies", "amdgpu-isel, step", "created %25", "renamed %25 to %30", "si-fold-operands #1, step", "changed to 9", "renamed %30 to $vgpr1")
	why := run("why", "%30")
	assertInOrder(t, why, "si-fix-sgpr-copies:", "because it was pushed", "si-fold-operands #1:", "changed to 9")
	block := run("why", "bb.1")
	assertInOrder(t, block, "amdgpu-isel:", "bb.1")
	if all := history + why + block; strings.Contains(all, "no step") || strings.Contains(all, "si-lower-control-flow") {
		t.Errorf("a pass that does not touch the subject is listed:\n%s", all)
	}
}

func TestTracedSummariesFitOneLine(t *testing.T) {
	const maxWidth = 79
	for _, record := range traceRecords(t, "-into", "all", "--", llvmtest.FindTool(t, "clang-22"), "--target=aarch64-linux-gnu", "-O2", "-c", "testdata/loops.c") {
		if len([]rune(record.Summary)) > maxWidth {
			t.Errorf("%s, step %d: %s", record.Pass, record.Step, record.Summary)
		}
	}
}
