package interpreter_test

import (
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mirstep/amdgpu/isa"
	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/equiv"
	"mirstep/mir/target"
	"mirstep/pipeline/validate"
)

var mutationCount = flag.Int("mutations", 4, "how many mutants to make of each function")

// findObservableInstrs returns the stores, calls and returns of f, and the instructions on which they depend.
func findObservableInstrs(f *mir.Function) (found []mir.InstrID) {
	var seen adt.BitSet
	add := func(i mir.InstrID) {
		if i != mir.NoInstr && !seen.Has(int(i)) {
			seen.Add(int(i))
			found = append(found, i)
		}
	}
	for i := range f.AllInstrs() {
		if f.Desc(i).Is(target.MayStore | target.Call | target.Return) {
			add(i)
		}
	}
	for n := 0; n < len(found); n++ {
		for _, o := range f.Operands(found[n]) {
			if o.IsUse() && o.Reg().IsVirtual() {
				add(f.VRegDef(o.Reg()))
			} else if o.IsUse() && o.Reg() == isa.SCC {
				for i := range f.InstrsBefore(found[n]) {
					if f.FindDefOperand(i, isa.SCC) >= 0 {
						add(i)
						break
					}
				}
			}
		}
	}
	return found
}

// A mutation modifies the instruction i, and reports whether it was applicable.
type mutation func(e *mir.Editor, i mir.InstrID, random *rand.Rand) bool

func sourceOperands(f *mir.Function, i mir.InstrID) (sources []mir.OperandRef) {
	for n, o := range f.Desc(i).Operands {
		if slices.Contains(isa.SrcOperandNames[:], o.Name) {
			sources = append(sources, mir.OperandRef{Instr: i, Index: n})
		}
	}
	return sources
}

var mutations = map[string]mutation{
	"opcode": func(e *mir.Editor, i mir.InstrID, random *rand.Rand) bool {
		original, others := e.Desc(i), []target.Opcode(nil)
		for other := range e.AllInstrs() {
			if info := e.Desc(other); info != original && info.TSFlags&3 == original.TSFlags&3 &&
				len(sourceOperands(e.Function, other)) > 0 &&
				info.NumDefs == original.NumDefs &&
				slices.Equal(info.ImplicitDefs, original.ImplicitDefs) &&
				slices.EqualFunc(info.Operands, original.Operands,
					func(a, b target.OperandInfo) bool { return a.Name == b.Name && a.Class == b.Class }) {
				others = append(others, e.Opcode(other))
			}
		}
		if len(others) > 0 {
			e.SetOpcode(i, others[random.IntN(len(others))])
		}
		return len(others) > 0
	},
	"operand order": func(e *mir.Editor, i mir.InstrID, _ *rand.Rand) bool {
		sources, name := sourceOperands(e.Function, i), e.Desc(i).Name
		isOrdered := slices.ContainsFunc(strings.Fields("SUB SHL SHR _LT _GT _LE _GE N2 BFE PACK CSELECT CNDMASK"),
			func(part string) bool { return strings.Contains(name, part) })
		if len(sources) < 2 || !isOrdered || e.OperandAt(sources[0]).Without(mir.Killed) == e.OperandAt(sources[1]).Without(mir.Killed) {
			return false
		}
		a, b := e.OperandAt(sources[0]), e.OperandAt(sources[1])
		e.SetOperand(sources[0], b)
		e.SetOperand(sources[1], a)
		return true
	},
	"constant": func(e *mir.Editor, i mir.InstrID, random *rand.Rand) bool {
		for _, source := range sourceOperands(e.Function, i) {
			if e.OperandAt(source).IsImm() {
				e.SetOperand(source, mir.Imm(e.OperandAt(source).Imm()^1<<random.IntN(4)))
				return true
			}
		}
		return false
	},
	"subregister": func(e *mir.Editor, i mir.InstrID, _ *rand.Rand) bool {
		for n, o := range e.Operands(i) {
			if o.IsUse() && (o.SubReg() == isa.Sub0 || o.SubReg() == isa.Sub1) {
				e.SetOperand(mir.OperandRef{Instr: i, Index: n}, o.WithSubReg(isa.Sub0+isa.Sub1-o.SubReg()))
				return true
			}
		}
		return false
	},
}

func TestMutantsAreDetected(t *testing.T) {
	t.Parallel()
	random, kinds := rand.New(rand.NewPCG(uint64(*firstSeed), 9)), slices.Sorted(maps.Keys(mutations))
	created, detected := map[string]int{}, map[string]int{}
	forEachSelectedFile(t, func(text string, flags ...string) {
		for _, timeline := range passtest.RecordTimelines(t, text, append(flags, "-run-pass=si-fix-sgpr-copies")...) {
			f, candidates := timeline.FinalState, findObservableInstrs(timeline.FinalState)
			program, _ := validate.InterpreterFor(timeline.Unit)(f)
			input := compareFunctions(timeline.Unit, f, f).Input
			firstSteps := equiv.Inspect(program, f, input, 0, -1).FirstStep
			candidates = slices.DeleteFunc(candidates, func(i mir.InstrID) bool { return firstSteps[i] == 0 })
			for n := range *mutationCount {
				kind, mutant := kinds[n%len(kinds)], mir.NewEditor(f.Clone())
				random.Shuffle(len(candidates), func(a, b int) { candidates[a], candidates[b] = candidates[b], candidates[a] })
				index := slices.IndexFunc(candidates, func(i mir.InstrID) bool { return mutations[kind](mutant, i, random) })
				if index < 0 {
					continue
				}
				created[kind]++
				if verdict := compareFunctions(timeline.Unit, f, mutant.Function); verdict.Difference != nil {
					detected[kind]++
				} else if testing.Verbose() {
					t.Logf("missed in @%s: %s, for %s: %v", f.Name, mutant.InstrText(candidates[index]),
						f.InstrText(candidates[index]), verdict)
				}
			}
		}
	})
	total, totalDetected := 0, 0
	for _, kind := range kinds {
		t.Logf("%s: %d of %d", kind, detected[kind], created[kind])
		total, totalDetected = total+created[kind], totalDetected+detected[kind]
	}
	t.Logf("total: %d of %d", totalDetected, total)
	if totalDetected < total*9/10 || total == 0 {
		t.Error("expected at least 90% of the mutants to be detected")
	}
}

// BenchmarkCheck measures the equivalence check of si-fix-sgpr-copies on a function of about 1,000 instructions.
func BenchmarkCheck(b *testing.B) {
	flags := []string{"-mtriple=amdgcn", "-mcpu=gfx900"}
	text := llvmtest.MustRunLLC(b, synthetic.GenerateIR(1, 1, 345, true), append(flags, "-x", "ir", "-stop-before=si-fix-sgpr-copies")...)
	timeline := passtest.RecordTimelines(b, text, append(flags, "-run-pass=si-fix-sgpr-copies")...)[0]
	var verdict *equiv.Verdict
	for b.Loop() {
		verdict = validate.CheckEquivalence(timeline, alwaysContinue)[0].Verdict
	}
	b.ReportMetric(float64(timeline.Input().InstrLimit()), "instrs")
	b.ReportMetric(float64(verdict.InputCount), "runs")
}
