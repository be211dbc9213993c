package symbols

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var sampleStep = flag.Int("step", 401, "match every `n`th function of libLLVM against the archives")

// An installation is a stripped library and the archive that it was linked from.
type installation struct {
	library, archive string
	symbols          []Symbol // of the library before it was stripped
}

// formatFunction returns a hidden function whose code depends only on seed and callee.
func formatFunction(name string, seed int, callee string) string {
	return fmt.Sprintf(`__attribute__((visibility("hidden"), noinline)) int %s(int x) {
		for (int i = 0; i < x; ++i) { sink = i * %d + sink; counter += %s(i); sink = counter ^ %[2]d; }
		return sink / (x + %[2]d);
	}`+"\n", name, 1000+seed, callee)
}

// buildInstallation links a library from an archive of two objects, and from a third object.
func buildInstallation(t testing.TB, compiler string, flags ...string) installation {
	const header = `extern volatile int sink; extern __thread int counter; int exportedA(int), exportedB(int);`
	sources := []string{
		formatFunction("first", 1, "exportedA") + formatFunction("twinByCallA", 2, "exportedA") + formatFunction("twinByCallB", 2, "exportedB") +
			formatFunction("twinByNeighborA", 3, "exportedA") + formatFunction("middle", 4, "exportedA") +
			formatFunction("discardedTwin", 5, "exportedA") + formatFunction("retainedTwin", 5, "exportedA") + formatFunction("last", 6, "exportedA"),
		formatFunction("second", 7, "exportedA") + formatFunction("twinByNeighborB", 3, "exportedA") + formatFunction("third", 8, "exportedA") +
			formatFunction("discardedString", 9, `"discarded"[i] + exportedA`) + formatFunction("twinByString", 9, `"preserved"[i] + exportedA`),
		`volatile int sink; __thread int counter; int exportedA(int x) { return x + sink; } int exportedB(int x) { return x - sink; }` +
			formatFunction("foreignTwinA", 1, "exportedA") + formatFunction("foreignTwinB", 2, "exportedA") + formatFunction("foreignTwinC", 2, "exportedB"),
	}
	directory := t.TempDir()
	result := installation{library: filepath.Join(directory, "libLLVM.so.22.1"), archive: filepath.Join(directory, "libLLVMCodeGen.a")}
	var objects []string
	for i, source := range sources {
		objects = append(objects, filepath.Join(directory, fmt.Sprint(i, ".o")))
		runTool(t, header+source, compiler, "-xc", "-O1", "-fPIC", "-fsemantic-interposition", "-ffunction-sections", "-c", "-", "-o", objects[i])
	}
	runTool(t, "", "llvm-ar-22", "rc", result.archive, objects[0], objects[1])
	for name := range strings.FieldsSeq("first twinByCallA twinByCallB twinByNeighborA middle retainedTwin last second twinByNeighborB third twinByString foreignTwinA foreignTwinB foreignTwinC") {
		flags = append(flags, "-Wl,--undefined="+name)
	}
	runTool(t, "", compiler, slices.Concat(flags, objects, []string{"-Wl,--gc-sections", "-o", result.library})...)
	result.symbols = listSymbols(t, result.library, "Tt")
	runTool(t, "", "llvm-strip-22", result.library)
	return result
}

func (i installation) expectNames(t *testing.T) {
	t.Helper()
	image := openUnshared(t, i.library)
	named := filterSymbols(i.symbols, "first", "twinBy", "middle", "last", "second", "third")
	// Nothing tells retainedTwin from discardedTwin, and the foreign twins only have the code of three adjacent functions of the archive.
	unnamed := filterSymbols(i.symbols, "retainedTwin", "foreignTwin")
	if len(named) != 10 || len(unnamed) != 4 {
		t.Fatalf("the library has unexpected symbols: %v", i.symbols)
	}
	for _, symbol := range named {
		expectName(t, image, symbol.Address+symbol.Size-1, symbol.Mangled)
	}
	for _, symbol := range unnamed {
		expectName(t, image, symbol.Address, "")
	}
	actual := image.FindHiddenFunctions(filepath.Base(i.archive), "first", "twinBy", "middle", "last", "second", "third", "retainedTwin", "discarded")
	if !slices.Equal(actual, named) {
		t.Errorf("hidden functions are %v, expected %v", actual, named)
	}
	actual = image.FindHiddenFunctions("libLLVMCore.a", "first")
	if len(actual) > 0 {
		t.Errorf("hidden functions of another archive are %v, expected none", actual)
	}
}

func TestArchivesNameOnlyUnambiguousFunctions(t *testing.T) {
	isolateCache(t)
	// In an executable, the linker relaxes the accesses to sink and counter.
	for _, command := range []string{"g++ -shared", "clang++-22 -shared -fuse-ld=lld -Wl,-Bsymbolic-functions", "g++ -no-pie -rdynamic -Wl,--defsym=main=exportedA"} {
		t.Run(command, func(t *testing.T) {
			words := strings.Fields(command)
			buildInstallation(t, words[0], words[1:]...).expectNames(t)
		})
	}
}

func TestCacheChangesNoResult(t *testing.T) {
	cacheDirectory := isolateCache(t)
	installation := buildInstallation(t, "g++", "-shared")
	installation.expectNames(t)
	paths := listFiles(cacheDirectory, "", "")
	if len(paths) != 1 {
		t.Fatalf("cache files are %v, expected one", paths)
	}
	written, err := os.Stat(paths[0])
	requireNoError(t, err)
	installation.expectNames(t)
	reused, err := os.Stat(paths[0])
	requireNoError(t, err)
	if !isSameVersion(written, reused) {
		t.Error("a valid cache file was rewritten")
	}

	valid := readFile(t, paths[0])
	corrupted := slices.Clone(valid)
	corrupted[len(corrupted)-12]++ // the size of the last function
	for _, damaged := range [][]byte{nil, valid[:10], valid[:len(valid)-archiveFunctionSize], corrupted} {
		writeFile(t, paths[0], damaged)
		installation.expectNames(t)
	}

	// The offsets change when the archive is rebuilt with another member order.
	directory := filepath.Dir(installation.archive)
	requireNoError(t, os.Remove(installation.archive))
	runTool(t, "", "llvm-ar-22", "rc", installation.archive, filepath.Join(directory, "1.o"), filepath.Join(directory, "0.o"))
	installation.expectNames(t)

	t.Setenv("XDG_CACHE_HOME", installation.library) // not a directory
	installation.expectNames(t)

	writeFile(t, installation.archive, []byte("!<arch>\ntruncated"))
	description := openUnshared(t, installation.library).DescribeMissingNames()
	if !strings.Contains(description, "llvm-22-dev") {
		t.Errorf("description is %q, expected it to suggest llvm-22-dev", description)
	}
}

func TestArchivesNameLibLLVM(t *testing.T) {
	isolateCache(t)
	path := findLibLLVM(t)
	if *extraImage != "" {
		path = *extraImage
	}
	image, exports := openUnshared(t, path), map[uint64][]string{}
	for _, symbol := range listSymbols(t, path, "TW", "--dynamic") {
		exports[symbol.Address] = append(exports[symbol.Address], symbol.Mangled)
	}
	// The matcher uses exports only for the callees of a function, so the function's own name is an independent check.
	var exportedCount, exportedNamedCount, hiddenCount, hiddenNamedCount int
	for position := 0; position < image.functions.count(); position += *sampleStep {
		address := image.functions.start(position)
		name, expected := image.loadMatcher().findName(address), exports[address]
		count, namedCount := &exportedCount, &exportedNamedCount
		if expected == nil {
			count, namedCount = &hiddenCount, &hiddenNamedCount
		}
		*count++
		if name == "" {
			continue
		}
		*namedCount++
		if expected != nil && !slices.ContainsFunc(expected, func(mangled string) bool { return formatMangledName(mangled) == name }) {
			t.Errorf("function at %#x is named %s, expected one of %v", address, name, expected)
		}
	}
	t.Logf("named %d of %d exported and %d of %d hidden functions", exportedNamedCount, exportedCount, hiddenNamedCount, hiddenCount)
	// Polly has many exports and no archive.
	if exportedNamedCount*10 < exportedCount*7 || hiddenNamedCount*10 < hiddenCount*8 || image.DescribeMissingNames() != "" {
		t.Errorf("expected names for 70%% and 80%% of them; missing names: %q", image.DescribeMissingNames())
	}

	const archive = "libLLVMAMDGPUCodeGen.a"
	prefixes := []string{"_ZNK4llvm11SIInstrInfo14moveToVALUImpl", "_ZNK4llvm11SIInstrInfo10moveToVALU", "_ZN4llvm15SIInstrWorklist6insert"}
	archives := findArchives(image.file, path)
	expected := filterSymbols(listSymbols(t, filepath.Join(filepath.Dir(archives[0]), archive), "T"), prefixes...)
	actual := image.FindHiddenFunctions(archive, prefixes...)
	for i := range actual {
		actual[i].Address = 0 // as in an object file with one section per function
	}
	if len(expected) == 0 || !slices.Equal(sortUniqueSymbols(actual), expected) {
		t.Errorf("hidden functions are %v, expected %v", actual, expected)
	}
}

// FuzzArchive matches a library against a mutated archive, without the guard that would hide a panic.
func FuzzArchive(f *testing.F) {
	installation := buildInstallation(f, "g++", "-shared")
	image := openUnshared(f, installation.library)
	f.Add(readFile(f, installation.archive))
	f.Fuzz(func(t *testing.T, data []byte) {
		index := &archiveIndex{archives: []*mappedFile{{data: data, info: image.file.info}}, functions: listArchiveFunctions(data, 0)}
		index.buildLookupTables()
		matcher := newMatcher(image.file, image.functions, index)
		for position := range image.functions.count() {
			matcher.findName(image.functions.start(position))
		}
		for _, symbol := range matcher.locateFunctions(image.file.info.Name(), prefixSet{""}) {
			if image.file.findCodeSection(symbol.Address) == nil {
				t.Errorf("%v is outside of the code", symbol)
			}
		}
	})
}

// BenchmarkSymbolizeLibLLVM names 300 random functions of at least 200 bytes, from opening the library on.
func BenchmarkSymbolizeLibLLVM(b *testing.B) {
	path := findLibLLVM(b)
	image, random := openUnshared(b, path), rand.New(rand.NewPCG(1, 1))
	var pcs []uint64
	for len(pcs) < 300 {
		position := random.IntN(image.functions.count())
		if image.functions.size(position) >= 200 {
			pcs = append(pcs, image.functions.start(position))
		}
	}
	b.Run("cold", func(b *testing.B) {
		for b.Loop() {
			isolateCache(b)
			openUnshared(b, path).Symbolize(pcs)
		}
	})
	b.Run("warm", func(b *testing.B) {
		isolateCache(b)
		openUnshared(b, path).Symbolize(pcs)
		for b.Loop() {
			openUnshared(b, path).Symbolize(pcs)
		}
	})
}
