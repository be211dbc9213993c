package tui

import (
	"path/filepath"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestExportAsksBeforeOverwriting(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("1-scale")).stepTo("pop S_LSHL_B32")
	t.Chdir(t.TempDir())
	d.press("e s enter").expectScreen("Wrote scale-step4.mir").expectText(readFile(t, "scale-step4.mir"), []string{"# RUN: llc -mtriple=amdgcn -mcpu=gfx900", "V_LSHLREV_B32_e64"})
	d.press("e d out enter").expectText(readFile(t, "out"), []string{"@@ -", "-  %8:sreg_32 = S_LSHL_B32", "+  %20:vgpr_32"})
	d.press("e g out enter").expectScreen("out exists").press("n").expectText(readFile(t, "out"), []string{"@@ -"})
	d.press("e g out enter y").expectText(readFile(t, "out"), []string{`digraph "scale"`, `"bb.0" -> "bb.1"`})
	d.press("e s no/such/directory enter").expectScreen("cannot write no/such/directory")
	d.press("y").expectText(d.terminal.String(), []string{ansi.SetSystemClipboard("%20:vgpr_32 = V_LSHLREV_B32_e64 2, %3, implicit $exec")})
}

func TestExportedFixturePasses(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new.mir")
	startApp(t, 160, 48, examplePath("1-scale")).stepTo("pop COPY %4").press("e f " + path + " enter").expectScreen("new.mir")
	startApp(t, 160, 48, path).press("t").expectScreen("The file passes")
}
