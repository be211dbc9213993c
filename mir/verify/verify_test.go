package verify_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
	"mirstep/mir/verify"
)

var (
	firstSeed     = flag.Int("seed", 0, "the first seed of mutations")
	mutationCount = flag.Int("mutations", 400, "how many mutations to try")
)

// generateMutant returns a mutated function and its flags. Its registers are declared at their definitions, so that a mutation
// can change their classes.
func generateMutant(t *testing.T, seed int, regBankSelectedMIR string) (string, []string) {
	random, cpu := rand.New(rand.NewPCG(uint64(seed), 7)), synthetic.CPUs[seed%len(synthetic.CPUs)]
	text := regBankSelectedMIR
	if seed%5 == 0 {
		cpu = synthetic.CPUs[3]
	} else {
		pass := []string{"-run-pass=none", "-run-pass=si-fix-sgpr-copies"}[seed%2]
		text = llvmtest.MakeParsable(passtest.RunPasses(t, synthetic.GenerateSGPRCopies(cpu, seed, 1, 25), pass))
	}
	head, body, _ := strings.Cut(regexp.MustCompile(`(?m)^registers:\n(  .*\n)*`).ReplaceAllString(text, ""), "\nbody:")
	lines := strings.Split(body, "\n")
	for strings.Join(lines, "\n") == body {
		lines = synthetic.Mutations[random.IntN(len(synthetic.Mutations))](lines, random)
	}
	return head + "\nbody:" + strings.Join(lines, "\n"), append(cpu.Flags(), "-run-pass=none")
}

func findErrors(text string, flags []string) ([]verify.VerifierError, error) {
	in, err := passtest.OpenInput(text, flags...)
	if err != nil {
		return nil, err
	}
	u, err := in.PrepareUnit(in.Functions[0], in.Config)
	if err != nil {
		return nil, err
	}
	// llc's verifier is known to miss these errors.
	return slices.DeleteFunc(verify.New(u.Function, u.Subtarget).VerifyFunction(), func(f verify.VerifierError) bool { return f.Check == verify.MissedByLLVM }), nil
}

func TestVerdictsOnMutationsAgreeWithLLC(t *testing.T) {
	llvmtest.RequireLLC(t)
	regBankSelectedMIR, err := os.ReadFile("testdata/banked.llc.mir")
	if err != nil {
		t.Fatal(err)
	}
	var lock sync.Mutex
	var workers sync.WaitGroup
	rejected, caught, accepted := 0, 0, 0
	for worker := range 4 {
		workers.Go(func() {
			for seed := *firstSeed + worker; seed < *firstSeed+*mutationCount; seed += 4 {
				text, flags := generateMutant(t, seed, string(regBankSelectedMIR))
				diagnostics, failure := llvmtest.QueryExitStatus(t, llvmtest.LLCCommand(text, append(flags, "-disable-symbolication")...))
				found, err := findErrors(text, flags)
				_, verdict, byVerifier := strings.Cut(diagnostics, "*** Bad machine code")
				lock.Lock()
				switch isReported := len(found) > 0 || err != nil; {
				case failure == nil && isReported:
					t.Errorf("seed %d: llc accepts it, but: %v %v", seed, found, err)
				case failure == nil:
					accepted++
				case byVerifier && isReported:
					rejected, caught = rejected+1, caught+1
				case byVerifier:
					rejected++
					t.Logf("seed %d: missed%.400s", seed, verdict)
				}
				lock.Unlock()
			}
		})
	}
	workers.Wait()
	t.Logf("caught %d of the %d that llc's verifier rejects; it accepts %d", caught, rejected, accepted)
	if rejected < *mutationCount/3 || 100*caught < 95*rejected {
		t.Errorf("llc rejects %d of %d mutants and mirstep %d of those, expected at least a third and 95%%", rejected, *mutationCount, caught)
	}
}
