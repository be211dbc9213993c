package dump_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/synthetic"
	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/pipeline/logs"
)

var (
	seed      = flag.Uint64("seed", 1, "of the generated functions and the mutations")
	mutations = flag.Int("mutations", 12, "how many to try on each dump")
	logFiles  = flag.String("logs", "", "logs to use, separated as in PATH, in place of generated ones")
)

// collectDumpPairs returns the two dumps of each pass that changes a function in llc's logs.
func collectDumpPairs(t *testing.T, flags ...string) (pairs [][2]string) {
	var texts []string
	for _, path := range filepath.SplitList(*logFiles) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	for n, tgt := range []string{"-mtriple=amdgcn -mcpu=gfx1100", "-mtriple=x86_64", "-mtriple=thumbv7"} {
		if *logFiles == "" {
			// Without names, the values of IR are numbered.
			module := llvmtest.StripNames(t, synthetic.GenerateIR(*seed, 2, 30, n == 0))
			texts = append(texts, llvmtest.CaptureStderr(t, module, "llc-22", slices.Concat(strings.Fields(tgt), flags)...))
		}
	}
	for _, text := range texts {
		log := logs.StartIndexing("log", strings.NewReader(text), strings.NewReader(text), logs.AllPasses)
		<-log.Done()
		for _, function := range log.Functions() {
			for _, step := range log.Steps(function) {
				if step.HasChanges() && step.Before.Syntax == step.After.Syntax {
					before, _ := step.Before.Read()
					after, _ := step.After.Read()
					pairs = append(pairs, [2]string{before, after})
				}
			}
		}
	}
	if len(pairs) < 50 {
		t.Fatalf("only %d passes change anything", len(pairs))
	}
	return pairs
}

func compare(before, after string) *dump.Match {
	return dump.Compare(dump.Parse(before), dump.Parse(after), dump.SameCompilation)
}

// checkRowCoverage checks that each line of both dumps is in exactly one row.
func checkRowCoverage(t *testing.T, match *dump.Match) {
	t.Helper()
	var before, after []dump.LineID
	for _, row := range match.Rows {
		if row.Change != diff.Added && row.Change != diff.MovedOut {
			before = append(before, row.Before)
		}
		if row.Change != diff.Removed && row.Change != diff.MovedOut {
			after = append(after, row.After)
		}
	}
	slices.Sort(before)
	for side, lines := range [][]dump.LineID{before, after} {
		listing := []*dump.Listing{match.Before, match.After}[side]
		if len(lines) != len(listing.Lines) || !slices.IsSorted(lines) || len(slices.Compact(lines)) != len(listing.Lines) {
			t.Fatalf("the rows do not cover side %d once, in order:\n%s\n%s", side, match.Before.Source(), match.After.Source())
		}
	}
}

var (
	numberedName = regexp.MustCompile(`(%bb\.|\bbb\.|%|!|#|^)(\d+)(:$)?`)
	livenessFlag = regexp.MustCompile(`\b(killed|dead|renamable) `)
)

// checkUnchangedRows checks, independently of the matcher, that one renaming accounts for all unchanged rows.
func checkUnchangedRows(t *testing.T, match *dump.Match) {
	t.Helper()
	var renaming [2]map[string]string
	renaming[0], renaming[1] = map[string]string{}, map[string]string{}
	for _, row := range match.Rows {
		if row.Edited || row.Change == diff.Added || row.Change == diff.Removed {
			continue
		}
		var rest [2]string
		var names [2][]string
		for side, text := range []string{match.Before.Text(row.Before), match.After.Text(row.After)} {
			rest[side] = numberedName.ReplaceAllStringFunc(livenessFlag.ReplaceAllString(strings.TrimSpace(text), ""), func(name string) string {
				if name[0] != '!' && name[0] != '#' {
					names[side] = append(names[side], strings.Trim(name, "%:"))
				}
				return "N"
			})
		}
		consistent := rest[0] == rest[1] || strings.Contains(rest[0], "<0x")
		for n := range min(len(names[0]), len(names[1])) {
			for side := range renaming {
				known, found := renaming[side][names[side][n]]
				consistent = consistent && (!found || known == names[1-side][n])
				renaming[side][names[side][n]] = names[1-side][n]
			}
		}
		if !consistent {
			t.Fatalf("no consistent renaming accounts for this unchanged row:\n-%s\n+%s", match.Before.Text(row.Before), match.After.Text(row.After))
		}
	}
}

func TestOnlyNoiseIsHidden(t *testing.T) {
	noiseCount, differing := 0, 0
	for _, pair := range collectDumpPairs(t, "-print-after-all") {
		match := compare(pair[0], pair[1])
		checkRowCoverage(t, match)
		checkUnchangedRows(t, match)
		for _, row := range match.Rows {
			if row.Differs(diff.ShowNoise) && row.Change != diff.MovedOut {
				differing++
			}
		}
		noiseCount += match.NoiseOnly
	}
	t.Logf("%d of %d lines that differ are noise", noiseCount, differing)
}

// addNoise renumbers a dump's registers and blocks, and changes its slot indexes and flags, none of which changes the code.
func addNoise(text string, random *rand.Rand) string {
	const limit = 1 << 15
	registers, blocks := random.Perm(limit), random.Perm(limit)
	text = regexp.MustCompile(`(?m)(%bb\.|^(?:\d+B\t)?bb\.|%|^)(\d+)(:  |:$)?`).ReplaceAllStringFunc(text, func(name string) string {
		end := len(strings.TrimRight(name, ": "))
		start := len(strings.TrimRight(name[:end], "0123456789"))
		number, _ := strconv.Atoi(name[start:end])
		switch {
		case strings.Contains(name, "bb."):
			number = blocks[number]
		case start == 0 && end == len(name):
			number += 8 // a slot index
		default:
			number = registers[number]
		}
		return fmt.Sprint(name[:start], number, name[end:])
	})
	return livenessFlag.ReplaceAllStringFunc(text, func(flag string) string { return flag[:len(flag)*random.IntN(2)] })
}

// mutate makes one semantic change to a random instruction. It returns "" if the chosen mutation does not apply.
func mutate(text string, random *rand.Rand) string {
	listing := dump.Parse(text)
	id := dump.LineID(random.IntN(len(listing.Lines) - 1))
	line, next := listing.Text(id), listing.Text(id+1)
	if listing.Lines[id].Kind != mir.InstrLine || strings.Count(text, line) > 1 || strings.Contains(line, "dbg") || strings.Contains(line, "DBG") {
		return ""
	}
	// replace changes one match of a pattern among the operands.
	replace := func(pattern string, with func(string) string) string {
		start := strings.Index(line, listing.Opcode(id))
		operands, _, _ := strings.Cut(line[start:], ";")
		positions := regexp.MustCompile(pattern).FindAllStringIndex(operands, -1)
		if len(positions) == 0 {
			return line
		}
		at := positions[random.IntN(len(positions))]
		return line[:start+at[0]] + with(operands[at[0]:at[1]]) + line[start+at[1]:]
	}
	pickOther := func(pattern string) func(string) string {
		all := regexp.MustCompile(pattern).FindAllString(text, -1)
		return func(earlier string) string {
			// Replacing a name that occurs only once would be a mere renaming.
			if other := all[random.IntN(len(all))]; len(regexp.MustCompile(regexp.QuoteMeta(earlier)+`\b`).FindAllString(text, 2)) > 1 {
				return other
			}
			return earlier
		}
	}
	mutant := line
	switch random.IntN(9) {
	case 0:
		mutant = replace(`%\d+`, pickOther(`%\d+`))
	case 1:
		mutant = replace(`%bb\.\d+`, pickOther(`%bb\.\d+`))
	case 2:
		mutant = replace(`\$\w+`, func(earlier string) string { return earlier + "x" })
	case 3:
		mutant = replace(` \d+\b`, func(earlier string) string { return earlier + "1" })
	case 4:
		mutant = replace(`^\w+`, func(earlier string) string { return earlier + "X" })
	case 5:
		mutant = replace(`undef |early-clobber |implicit-def |nsw |nuw |volatile |\.sub\d`, func(string) string { return "" })
	case 6:
		return strings.Replace(text, line, "", 1)
	case 7:
		return strings.Replace(text, line, line+"\n  "+line, 1)
	case 8:
		if shape := regexp.MustCompile(`%\d+|killed |dead |renamable `); listing.Lines[id+1].Kind == mir.InstrLine && strings.Count(text, next) == 1 &&
			shape.ReplaceAllString(line, "") != shape.ReplaceAllString(next, "") {
			return strings.NewReplacer(line, next, next, line).Replace(text)
		}
	}
	if mutant == line {
		return ""
	}
	return strings.Replace(text, line, mutant, 1)
}

func TestMutationsAreNotHiddenByNoise(t *testing.T) {
	random, tried, unchangedCount := rand.New(rand.NewPCG(*seed, 0)), 0, 0
	pairs := collectDumpPairs(t, "-print-after-all")
	for _, pair := range pairs {
		original := pair[1]
		if !compare(original, addNoise(original, random)).HasRealChanges() {
			unchangedCount++
		}
		for range *mutations {
			mutant := mutate(original, random)
			if mutant == "" {
				continue
			}
			tried++
			for _, text := range []string{mutant, addNoise(mutant, random)} {
				match := compare(original, text)
				checkRowCoverage(t, match)
				checkUnchangedRows(t, match)
				if !match.HasRealChanges() {
					t.Fatalf("no difference is shown between\n%s\nand\n%s", original, mutant)
				}
			}
		}
	}
	t.Logf("all %d mutations are shown; %d of %d dumps with added noise show no change", tried, unchangedCount, len(pairs))
	if unchangedCount < len(pairs)*98/100 {
		t.Errorf("only %d of %d dumps with nothing but noise show no change", unchangedCount, len(pairs))
	}
}

// The addresses that -print-mi-addrs prints identify instructions. Equal address and opcode mean the same instruction.
func TestMatchAgreesWithInstrAddresses(t *testing.T) {
	addresses := func(l *dump.Listing) (byLine map[dump.LineID]string) {
		found := regexp.MustCompile(`(?m) ; (0x[0-9a-f]+)( \{)?$`).FindAllStringSubmatch(l.Source(), -1)
		byLine = map[dump.LineID]string{}
		for id, line := range l.Lines {
			if line.Kind == mir.InstrLine {
				byLine[dump.LineID(id)], found = found[0][1]+l.Opcode(dump.LineID(id)), found[1:]
			}
		}
		return byLine
	}
	var survivors, matched [2]int // unchanged, changed
	for _, pair := range collectDumpPairs(t, "-print-changed=quiet", "-print-mi-addrs") {
		match := compare(pair[0], pair[1])
		inEarlier, inLater := map[string]dump.LineID{}, addresses(match.After)
		for id, address := range addresses(match.Before) {
			inEarlier[address] = id
		}
		for _, row := range match.Rows {
			expectedLine, survives := inEarlier[inLater[row.After]]
			if !survives || row.Change == diff.MovedOut {
				continue
			}
			changed := 0
			if livenessFlag.ReplaceAllString(match.Before.Text(expectedLine), "") != livenessFlag.ReplaceAllString(match.After.Text(row.After), "") {
				changed = 1
			}
			survivors[changed]++
			if row.Before == expectedLine {
				matched[changed]++
			}
		}
	}
	t.Logf("matched %d of %d instructions that a pass leaves alone, and %d of %d that it changes", matched[0], survivors[0], matched[1], survivors[1])
	if matched[0] < survivors[0]*99/100 || matched[1] < survivors[1]*90/100 {
		t.Error("expected at least 99 percent of unchanged and 90 percent of changed instructions to be matched")
	}
}
