package regbank_test

import (
	"cmp"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var corpus = flag.String("corpus", "", "the directory of a conformance corpus, whose inputs are also checked")

var reportLinePattern = regexp.MustCompile(`(?m)^MachineUniformityInfo for function: *(\S+)|^BLOCK (bb\.\d+)|(TERMINATORS)|  DIVERGENT: (%\w+)?`)

// parseDivergentValues returns the functions, divergent registers and divergent branches in the output of print-machine-uniformity.
func parseDivergentValues(report string) []string {
	found := map[string]bool{}
	function, block, terminators := "", "", false
	for _, match := range reportLinePattern.FindAllStringSubmatch(report, -1) {
		switch {
		case match[1] != "":
			function, terminators = match[1], false
			found[function] = true
		case match[2] != "":
			block, terminators = match[2], false
		case match[3] != "":
			terminators = true
		case terminators:
			found[function+" "+block] = true
		default:
			found[function+" "+match[4]] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// checkUniformityMatchesLLC checks that mirstep and llc report the same divergent values for text, and returns the number of registers.
func checkUniformityMatchesLLC(t *testing.T, text string, flags ...string) (registers int) {
	t.Helper()
	flags = append(flags, "-run-pass=print-machine-uniformity")
	expected := queryMachineUniformity(t, text, flags)
	var report strings.Builder
	for _, timeline := range passtest.RecordTimelines(t, text, append(flags, "-as-llc")...) {
		report.WriteString(timeline.Unit.Report.String())
		registers += timeline.FinalState.NumVirtRegs()
	}
	expected.Check(t, "divergent", strings.Join(parseDivergentValues(report.String()), "\n"))
	return registers
}

func TestUniformityMatchesLLC(t *testing.T) {
	forEachCPU(t, func(t *testing.T, cpu synthetic.CPU, seed int) {
		checkUniformityMatchesLLC(t, synthetic.GenerateGenericMIR(cpu, seed, *seedCount,
			synthetic.GenericConfig{Blocks: 16, Instrs: 2, BasicOpcodesOnly: true}), cpu.Flags()...)
		// If an irreducible cycle defines an always-uniform value, llc's result depends on the order of a hash table.
		// These functions have too few blocks for such a cycle.
		mixed := synthetic.GenerateGenericMIR(cpu, seed, *seedCount/4, synthetic.GenericConfig{Blocks: 3, Instrs: 8})
		checkUniformityMatchesLLC(t, mixed, cpu.Flags()...)
		checkUniformityMatchesLLC(t, passtest.RunPasses(t, mixed), cpu.Flags()...)
		checkUniformityMatchesLLC(t, synthetic.GenerateSGPRCopies(cpu, seed, *seedCount/10, 20), cpu.Flags()...)
	})
}

// Only a large function makes the worklist long enough for the analysis to switch to sweeping all instructions.
func TestLargeFunctionsMatchLLC(t *testing.T) {
	cpu := synthetic.CPUs[3]
	text := synthetic.GenerateGenericMIR(cpu, *firstSeed, *seedCount/25,
		synthetic.GenericConfig{Blocks: 20, Exact: true, Instrs: 400, BasicOpcodesOnly: true})
	checkUniformityMatchesLLC(t, text, cpu.Flags()...)
	passtest.CompareWithLLC(t, text, append(cpu.Flags(), "-run-pass=amdgpu-regbankselect,amdgpu-regbanklegalize")...)
}

// The paths from bb.1 and from bb.2 both reach the header and the exit, but only those from bb.2 make the exit divergent.
func TestCycleExitDivergesAfterHeader(t *testing.T) {
	checkUniformityMatchesLLC(t, `---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $sgpr0, $vgpr0
    %0:_(s32) = COPY $sgpr0
    %1:_(s32) = COPY $vgpr0
    G_BR %bb.1
  bb.1:
    %2:_(s1) = G_ICMP intpred(ult), %0, %1
    %3:_(s32) = G_ADD %0, %0
    G_BRCOND %2, %bb.2
    G_BR %bb.4
  bb.2:
    %5:_(s1) = G_ICMP intpred(ult), %1, %0
    G_BRCOND %5, %bb.3
    G_BR %bb.4
  bb.3:
    %6:_(s1) = G_ICMP intpred(ult), %0, %3
    G_BRCOND %6, %bb.4
    G_BR %bb.5
  bb.4:
    G_BR %bb.1
  bb.5:
    %4:_(s32) = G_ADD %3, %3
    S_ENDPGM 0
...
`, "-mtriple=amdgcn", "-mcpu=gfx900")
}

// forEachCorpusFile calls test with the text of each corpus file that matches pattern, and the -mcpu flag from its name.
func forEachCorpusFile(t *testing.T, pattern string, test func(text string, flags ...string)) {
	if *corpus == "" {
		t.Skip("needs -corpus")
	}
	paths, _ := filepath.Glob(filepath.Join(*corpus, pattern))
	if len(paths) == 0 {
		t.Fatal("the corpus has no ", pattern)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		test(string(text), "-mcpu="+strings.TrimSuffix(path[strings.LastIndexByte(path, '-')+1:], filepath.Ext(path)))
	}
}

func TestCorpusUniformityMatchesLLC(t *testing.T) {
	registers := 0
	forEachCorpusFile(t, "regbank-*/*.mir", func(text string,
		flags ...string) {
		registers += checkUniformityMatchesLLC(t, text, flags...)
	})
	t.Log(registers, "registers")
}

// agreementCounts counts stores by whether their value is divergent according to opt (first) and to mirstep (second).
type agreementCounts map[[2]bool]int

var (
	irFunctionPattern = regexp.MustCompile(`UniformityInfo for function '(.*)':`)
	irStorePattern    = regexp.MustCompile(`(?m)^  ([\w.]+):|store .* (\S+), ptr[^,]* %([\w.]+),`)
	irValuePattern    = regexp.MustCompile(`DIVERGENT: +(?:\S.* )??(%[\w.]+)(?: =|$)`)
)

// compareStoredValues compares the uniformity of each 32-bit stored value in selected MIR with opt's analysis of the IR.
// Stores are paired by block, pointer and order.
func (counts agreementCounts) compareStoredValues(t *testing.T, text string, flags ...string) {
	_, ir, _ := strings.Cut(text, "--- |\n")
	ir, _, _ = strings.Cut(ir, "\n...\n")
	isDivergent := queryIRUniformity(t, ir, flags)
	for _, timeline := range passtest.RecordTimelines(t, text, append(flags, "-run-pass=none")...) {
		f := timeline.FinalState
		_, body, _ := strings.Cut(ir[strings.LastIndex(ir[:strings.LastIndex(ir, "@"+f.Name+"(")+1], "define "):], "@"+f.Name+"(")
		body, _, _ = strings.Cut(body, "\n  }")
		irStores, selected, block := map[string][]string{}, map[string][]target.Reg{}, ""
		for _, match := range irStorePattern.FindAllStringSubmatch(body, -1) {
			block = cmp.Or(match[1], block)
			if match[1] == "" {
				irStores["."+block+"%ir."+match[3]] = append(irStores["."+block+"%ir."+match[3]], match[2])
			}
		}
		for i := range f.AllInstrs() {
			data, pointer := decodeStore(timeline, i)
			selected[f.BlockLabel(f.BlockOf(i))+pointer] = append(selected[f.BlockLabel(f.BlockOf(i))+pointer], data)
		}
		for key, values := range irStores {
			for n, data := range selected[key] {
				if len(values) != len(selected[key]) {
					break
				}
				isDivergentInIR, isDivergentInMIR := isDivergent[f.Name+values[n]], timeline.Uniformity.Lookup(data).IsDivergent
				counts[[2]bool{isDivergentInIR, isDivergentInMIR}]++
				if isDivergentInIR != isDivergentInMIR {
					t.Logf("@%s: %s is divergent for opt: %v; %s%s", f.Name, values[n], isDivergentInIR, f.RegName(data),
						timeline.Uniformity.DescribeSelection(data))
				}
			}
		}
	}
}

// decodeStore returns the data register and the IR pointer of i, if it is a plain 32-bit store at offset 0.
func decodeStore(t *pipeline.Timeline, i mir.InstrID) (data target.Reg, pointer string) {
	f, info := t.FinalState, t.FinalState.Desc(i)
	accesses, index := f.MemOperands(i, t.Unit.Subtarget), max(info.NamedOperandIndex("vdata"), info.NamedOperandIndex("data0"))
	if !info.Is(target.MayStore) || info.Is(target.MayLoad) || index < 0 || len(accesses) != 1 ||
		accesses[0].SizeInBytes() != 4 || accesses[0].Offset != 0 {
		return target.NoReg, ""
	}
	return f.Operand(i, index).Reg(), accesses[0].Pointer
}

// check fails if the analyses disagree. It tolerates a few values that are uniform only in MIR, because instruction
// selection simplifies them.
func (counts agreementCounts) check(t *testing.T) {
	agreed := counts[[2]bool{false, false}] + counts[[2]bool{true, true}]
	t.Logf("both uniform %d, both divergent %d, uniform only in mirstep %d, divergent only in mirstep %d",
		counts[[2]bool{false, false}], counts[[2]bool{true, true}], counts[[2]bool{true, false}], counts[[2]bool{false, true}])
	if counts[[2]bool{false, false}] == 0 || counts[[2]bool{true, true}] == 0 || counts[[2]bool{false, true}] > 0 ||
		counts[[2]bool{true, false}] > agreed/20 {
		t.Error("the analyses disagree")
	}
}

func TestSelectedMIRUniformityMatchesOpt(t *testing.T) {
	counts := agreementCounts{}
	for n, cpu := range []synthetic.CPU{synthetic.CPUs[0], synthetic.CPUs[3], synthetic.CPUs[8], synthetic.CPUs[13]} {
		ir := synthetic.GenerateIR(uint64(*firstSeed+n), *seedCount/4, 25, true)
		counts.compareStoredValues(t, llvmtest.MustRunLLC(t, ir,
			append(cpu.Flags(), "-x", "ir", "-stop-before=si-fix-sgpr-copies")...), cpu.Flags()...)
	}
	counts.check(t)
}

func TestCorpusSelectedMIRUniformityMatchesOpt(t *testing.T) {
	counts := agreementCounts{}
	forEachCorpusFile(t, "sgpr/*.mir", func(text string, flags ...string) { counts.compareStoredValues(t, text, flags...) })
	counts.check(t)
}
