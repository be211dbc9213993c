package gcbase_test

import (
	"errors"
	"flag"
	"regexp"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
	"mirstep/pipeline"
)

var (
	firstSeed = flag.Int("seed", 0, "the first seed of generated functions")
	seedCount = flag.Int("seeds", 300, "how many functions to generate")
)

var flags = passtest.BasePointerFlags

func generateModule() string {
	return synthetic.GenerateGCModule(*firstSeed, *seedCount, synthetic.CFGConfig{Blocks: 9, Instrs: 6, UnreachableBlocks: 1})
}

func TestBasePairsMatchOpt(t *testing.T) {
	passtest.CompareWithOpt(t, generateModule())
	passtest.CompareWithOpt(t, llvmtest.StripNames(t, generateModule()))
}

func TestBasePairsOfLongFunctionsMatchOpt(t *testing.T) {
	module := synthetic.GenerateGCModule(*firstSeed, max(*seedCount/60, 1), synthetic.CFGConfig{Blocks: 80, Instrs: 10, Exact: true})
	passtest.CompareWithOpt(t, module)
	passtest.CompareWithOpt(t, llvmtest.StripNames(t, module))
}

func TestBasePairsOfClangOutputMatchOpt(t *testing.T) {
	const program = `
		#define GC __attribute__((address_space(1)))
		struct Node { Node GC *next; long values[4]; };
		struct Guard { ~Guard(); };
		void poll(); void quiet() noexcept; [[noreturn]] void fail(const char *);
		long sum(Node GC *a, Node GC *b, int n, void (*hook)(long GC *)) {
			long GC *at = n & 1 ? a->values : &b->values[2];
			long total = 0;
			for (int i = 0; i < n; i++) switch (*at & 7) {
				case 0: at = a->next->values; break;
				case 1: case 5: hook(at++); break;
				case 2: fail("a; \"b\" %c {");
				default: asm volatile("nop ; %0" :: "r"(at)); quiet(); total += *at;
			}
			total += __builtin_popcountl(*at);
			Guard guard;
			poll();
			return total + *at;
		}`
	for _, options := range [][]string{{"-O0"}, {"-O2", "-g"}, {"-O1", "-fno-discard-value-names"}} {
		ir := llvmtest.CaptureStdout(t, program, "clang-22", append(options, "--target=x86_64-linux-gnu", "-fno-ident", "-fdebug-compilation-dir=.", "-x", "c++", "-S", "-emit-llvm", "-")...)
		passtest.CompareWithOpt(t, regexp.MustCompile(`(?m)^(define .*?)( personality| !dbg| \{)`).ReplaceAllString(ir, `$1 gc "statepoint-example"$2`))
	}
}

func TestEveryStepIsSound(t *testing.T) {
	rules := map[string]bool{}
	for _, timeline := range passtest.RecordTimelines(t, generateModule(), flags...) {
		passtest.CheckTimelineInvariants(t, timeline)
		for id := range timeline.Last() {
			rules[timeline.Step(id+1).Rule.Name] = true
		}
	}
	for rule := range strings.FieldsSeq("dead-end one-way dead-blocks lone-phi sink splat safepoint derive base discover prune meet insert wire") {
		if !rules[rule] {
			t.Errorf("no step has the rule %s", rule)
		}
	}
}

func TestInvalidIRReportsErrorLocation(t *testing.T) {
	for body, expected := range map[string]string{
		"%x = freeze i8 %y\nret void":                      "2:16: use of undefined value %y",
		"%x = frees i8 1\nret void":                        "2:6: unknown instruction 'frees'",
		"%x = freeze i8 1":                                 "3:1: expected a terminator",
		"call void @f(\nret void":                          "4:1: unmatched '}'",
		"br i1 true, label %0":                             "2:1: invalid operands for br",
		"%x = freeze i8 %x\nret void":                      "2:6: @f: this is not valid IR",
		"%x = freeze i8 1\n%\"x\" = freeze i8 2\nret void": "3:1: %x is defined twice",
	} {
		in, err := passtest.OpenInput("define void @f() gc \"coreclr\" {\n"+body+"\n}\n", flags...)
		if err == nil {
			for _, err = range in.MapUnits(func(u *pipeline.Unit) (bool, error) { return true, u.Run() }) {
			}
		}
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got error %v, expected one that contains %q", body, err, expected)
		}
	}
}

func FuzzIR(f *testing.F) {
	for seed := range 6 {
		f.Add(synthetic.GenerateGCModule(seed, 1, synthetic.CFGConfig{Blocks: 4, Instrs: 4, UnreachableBlocks: 1}))
	}
	f.Fuzz(func(t *testing.T, text string) {
		in, err := passtest.OpenInput(text, flags...)
		if err != nil {
			return
		}
		for _, d := range in.Functions {
			if unit, err := in.PrepareUnit(d, in.Config); err == nil {
				timeline := unit.Record()
				passtest.FormatFunction(timeline.FinalState)
				if errors.As(timeline.Err, new(pipeline.PanicError)) {
					t.Fatal(timeline.Err)
				}
			}
		}
	})
}
