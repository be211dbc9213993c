package tui

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"mirstep/fixtures"
	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
)

var (
	firstSeed = flag.Int("seed", 0, "first seed of the random key sequences")
	seedCount = flag.Int("seeds", 100, "number of seeds, each with its own input")
)

// escapeSequences would set the terminal's title and clear its screen.
const escapeSequences = "\x1b]0;x\a\x1b[2J\u009b2J"

// injectEscapes inserts escapeSequences where a file has free text: in comments, the function name and a symbol.
var injectEscapes = strings.NewReplacer("\n#\n", "\n# "+escapeSequences+"\n", "\nname: ", "\nname: "+escapeSequences, "  bb.0:\n", "  bb.0: ; "+escapeSequences+"\n",
	"implicit $exec\n", "implicit $exec, pre-instr-symbol <mcsymbol \""+escapeSequences+"\">\n").Replace

func canOpen(text string) bool {
	in, err := passtest.OpenInput(text)
	if err == nil {
		_, err = in.PrepareUnit(in.Functions[0], in.Config)
	}
	return err == nil
}

var colorSequence = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// sendRandomInput sends eventCount keys, clicks and resizes, and checks each frame.
func (d *driver) sendRandomInput(random *rand.Rand, eventCount int, excludedKeys ...string) {
	var keys []string
	for _, group := range listKeyGroups() {
		for _, b := range group.bindings {
			keys = append(keys, strings.Fields(b.keys)[0])
		}
	}
	keys = append(slices.DeleteFunc(keys, func(key string) bool { return key == "q" || slices.Contains(excludedKeys, key) }), "l", "l", "l", "j", "j", "esc", "esc", "enter", "%3", "bb.1")
	sizes := []tea.WindowSizeMsg{{Width: 160, Height: 48}, {Width: 80, Height: 24}, {Width: 20, Height: 5}, {Width: 33, Height: 9}, {Width: 300, Height: 7}, {Width: 1, Height: 1}}
	for range eventCount {
		switch random.IntN(20) {
		case 0:
			d.send(sizes[random.IntN(len(sizes))])
		case 1:
			d.send(tea.MouseMsg{X: random.IntN(d.app.size.Width), Y: random.IntN(d.app.size.Height), Button: tea.MouseButton(random.IntN(6))})
		default:
			d.press(keys[random.IntN(len(keys))])
		}
		rows := strings.Split(colorSequence.ReplaceAllString(d.app.View(), ""), "\n")
		for _, row := range rows {
			if len(rows) > d.app.size.Height || ansi.StringWidth(row) > d.app.size.Width || strings.ContainsFunc(row, unicode.IsControl) || strings.Contains(row, "internal error") {
				d.Fatalf("invalid frame for size %v: %d rows, including %q", d.app.size, len(rows), row)
			}
		}
	}
}

func TestRandomKeysProduceValidFrames(t *testing.T) {
	allFixtures := fixtures.All()
	log, _ := filepath.Abs("../../fixtures/logs/scale.log") // an error is reported on opening
	t.Chdir(t.TempDir())                                    // for exported files
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random, text := rand.New(rand.NewPCG(uint64(seed), 3)), synthetic.GenerateForAnyPass(seed/2)
			if seed%2 == 0 {
				text = allFixtures[seed/2%len(allFixtures)].Source.Text
			}
			for _, change := range []func(string) string{injectEscapes, func(text string) string { return synthetic.CorruptFile(text, uint64(seed)) }} {
				if changed := change(text); random.IntN(2) == 0 && canOpen(changed) {
					text = changed
				}
			}
			args := []string{writeInput(t, text)}
			if seed%10 == 9 {
				args = []string{log, "-mcpu=gfx1100"}
			}
			d := startApp(t, 160, 48, args...)
			d.sendRandomInput(random, 120)
		})
	}
}

func TestRandomKeysFillScreenExactly(t *testing.T) {
	var keys []string
	for _, group := range listKeyGroups() {
		for _, b := range group.bindings {
			keys = append(keys, strings.Fields(b.keys)...)
		}
	}
	empty := "# RUN: llc -mcpu=gfx900 -run-pass=si-fix-sgpr-copies\nname: empty\n"
	log := readScaleLog(t)
	for seed, text := range []string{synthetic.GenerateSGPRCopies(synthetic.CPUs[2], 0, 3, 60), synthetic.GenerateSGPRCopies(synthetic.CPUs[14], 5, 2, 30), empty, log, log} {
		t.Chdir(t.TempDir())
		args := []string{"-mcpu=gfx1100", writeInput(t, text), writeInput(t, strings.ReplaceAll(text, ", 2, 9,", ", 2, 8,"))}
		d, random := startApp(t, 160, 48, [][]string{args[1:2], args[1:2], args[1:2], args[:2], args}[seed]...), rand.New(rand.NewPCG(uint64(seed), 3))
		for range 800 {
			if random.IntN(20) == 0 {
				d.send(tea.WindowSizeMsg{Width: 20 + random.IntN(160), Height: 5 + random.IntN(50)})
			}
			rows := strings.Split(d.press(keys[random.IntN(len(keys))]).screen(), "\n")
			for _, row := range rows {
				if ansi.StringWidth(row) != d.app.size.Width || len(rows) != d.app.size.Height {
					t.Fatalf("frame for size %v has %d rows, including %q", d.app.size, len(rows), row)
				}
			}
		}
	}
}
