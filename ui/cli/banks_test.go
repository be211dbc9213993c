package cli

import "testing"

func TestWhyTracesBankToRootCause(t *testing.T) {
	assertInOrder(t, mustRun(t, "why", examplePath("9-divergence"), "-run-line", "2", "-func", "pick", "%8"),
		"is vgpr, because it is divergent", "joins the branch in bb.0", "reads $vgpr0")
	assertInOrder(t, mustRun(t, "why", examplePath("9-divergence"), "-run-line", "2", "-func", "count_steps", "%11"), "is vgpr", "which threads exit in different iterations", "$vgpr0")
	assertInOrder(t, mustRun(t, "why", examplePath("6-banks"), "-func", "row_offset", "%9"), "reads the vgpr %8", "uniform, but only the VALU supports G_FPTOUI")
}

func TestWhyReportsUniformityOfSelectedCode(t *testing.T) {
	assertInOrder(t, mustRun(t, "why", examplePath("1-scale"), "%3"), "uniform, but selected as VALU")
	assertInOrder(t, mustRun(t, "why", examplePath("4-waterfall"), "%0"), "divergent, from")
}

func TestBanksListsDifferingRegisters(t *testing.T) {
	assertInOrder(t, mustRun(t, "banks", examplePath("9-divergence"), "-func", "pick"), "disagree on 1 of", "%8       sgpr  vgpr  divergent", "miscompile")
	assertInOrder(t, mustRun(t, "why", examplePath("7-descriptors"), "-func", "own_buffer"), "waterfall loop", "is needed: %0 is divergent")
}

func TestWarningDoesNotFailVerifier(t *testing.T) {
	_, diagnostics, status := runMirstep("", "run", "-verify-machineinstrs", "-func", "pick", examplePath("9-divergence"))
	assertInOrder(t, diagnostics, "warning", "%8 is divergent")
	if status != statusOK {
		t.Errorf("status %d", status)
	}
}
