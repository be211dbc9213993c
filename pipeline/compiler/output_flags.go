package compiler

// This file removes the flags that write files or print dumps from a command.
//
// The sandbox protects the user's files. These lists only keep ordinary commands from failing inside it.

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// LLVM's options.
var (
	removedValueOptions = strings.Fields(`o split-dwarf-output pass-remarks-output time-trace-file info-output-file ir-dump-directory
		print-on-crash-path dot-cfg-dir thin-link-bitcode-file print-before print-after filter-print-funcs filter-passes debug-pass
		print-before-pass-number print-after-pass-number print-at-pass-number crash-diagnostics-dir`)
	removedSwitches = strings.Fields(`print-before-all print-after-all print-changed print-before-changed print-module-scope
		print-loop-func-scope print-on-crash print-pass-numbers print-after-isel print-isel-input debug-pass-manager time-trace save-stats`)
	// The compilation may depend on these options being set, so their value is replaced instead.
	redirectedOptions = strings.Fields(`as-secure-log-file stack-usage-file debugify-export verify-di-preserve-export dot-cfg-mssa
		lowertypetests-write-summary wholeprogramdevirt-write-summary module-summary-dot-file opt-bisect-print-ir-path
		lto-pass-remarks-output lto-stats-file coro-elide-info-output-file attributor-depgraph-dot-filename-prefix
		callgraph-dot-filename-prefix cfg-dot-filename-prefix dot-ddg-filename-prefix mcfg-dot-filename-prefix memprof-dot-file-path-prefix
		polly-dump-after-file polly-dump-before-file`)
)

// A flagFilter describes the output flags of one program.
type flagFilter struct {
	// separate lists the flags whose value is the next argument.
	separate []string
	// joined matches the flags that occupy one argument.
	joined func() *regexp.Regexp
}

func compileLazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// The driver and clang -cc1 share a filter, since the command itself may be a -cc1 command.
	clangFilter = flagFilter{
		strings.Fields(`-o --output -MF -MT -MQ -MJ --serialize-diagnostics -serialize-diagnostics -dumpdir -gen-cdb-fragment-path
			-index-store-path -index-unit-output-path -dependency-file -dependency-dot -header-include-file -module-dependency-dir
			-split-dwarf-output -opt-record-file -diagnostic-log-file -serialize-diagnostic-file -stack-usage-file -coverage-notes-file`),
		compileLazily(`^(--output=|-M(D|MD|P|G|V)$|--write-(user-)?dependencies|-M[FTQJ].|--?save-(temps|stats)|-coverage-notes-file=|-stats-file=|` +
			`-header-include-(format|filtering)=|-f(time-trace|proc-stat-report|optimization-record-file|save-optimization-record|crash-diagnostics|` +
			`module-output|thin-link-bitcode|test-coverage|stack-usage|debug-pass|modules-cache-path=|codegen-data-generate=))`),
	}
	// -Wp,-MD takes a file, unlike the driver's -MD.
	preprocessorFilter = flagFilter{append([]string{"-MD", "-MMD"}, clangFilter.separate...), clangFilter.joined}
	assemblerFilter    = flagFilter{[]string{"--MD", "-MD", "-o"}, compileLazily(`^(-a[cdghilmns]*(=.*)?|--MD=.*)$`)}
	clangCLFilter      = flagFilter{
		strings.Fields(`/Fo: -Fo: /Fe: -Fe: /Fi: -Fi: /sourceDependencies -sourceDependencies --serialize-diagnostics`),
		compileLazily(`^([-/](F[Aaeio]|Yc)|-f(time-trace|proc-stat-report|crash-diagnostics|save-optimization-record|optimization-record-file))`),
	}
	hipInputPattern     = compileLazily(`^(-x)?hip$|\.hip$`)
	joinedOutputPattern = compileLazily(`^-o.`)
	graphPrinterPattern = compileLazily(`(^|[-=,(])dot($|[-,)<=])`)
)

// countOutputArgs returns the number of arguments at the start of args that form an output flag and its value.
func (f flagFilter) countOutputArgs(args []string) int {
	switch {
	case slices.Contains(f.separate, args[0]):
		return min(2, len(args))
	case f.joined().MatchString(args[0]):
		return 1
	}
	return 0
}

func (f flagFilter) removeOutputs(args []string) (kept []string) {
	for len(args) > 0 {
		count := f.countOutputArgs(args)
		if count == 0 {
			kept, count = append(kept, args[0]), 1
		}
		args = args[count:]
	}
	return kept
}

// isGraphPrinter reports whether arg names a pass or an option that writes .dot files.
func isGraphPrinter(arg string) bool {
	return strings.Contains(arg, "dot") && !isRegularFile(arg) && graphPrinterPattern().MatchString(arg)
}

// removeLLVMOutputs returns args without LLVM's output and dump options. It sets c.FilteredFunction and c.redirectedOptions.
func (c *Command) removeLLVMOutputs(args []string) (kept []string) {
	for n := 0; n < len(args); n++ {
		name := FlagName(args[n])
		isRedirected := slices.Contains(redirectedOptions, name)
		if !isRedirected && !slices.Contains(removedValueOptions, name) {
			if !slices.Contains(removedSwitches, name) {
				kept = append(kept, args[n])
			}
			continue
		}
		_, value, isJoined := strings.Cut(args[n], "=")
		if !isJoined && n+1 < len(args) {
			n++
			value = args[n]
		}
		if name == "filter-print-funcs" {
			c.FilteredFunction, _, _ = strings.Cut(value, ",")
		}
		if isRedirected && !slices.Contains(c.redirectedOptions, name) {
			c.redirectedOptions = append(c.redirectedOptions, name)
		}
	}
	return kept
}

// forwardedArgs holds the arguments that clang's driver forwards, by recipient. A flag and its value may be forwarded by
// different options.
type forwardedArgs struct{ llvm, frontend, preprocessor, assembler, gnuDriver []string }

// consumeOption collects the forwarding option at the start of args. It returns the number of arguments consumed, which is 0 if
// there is no such option.
func (f *forwardedArgs) consumeOption(args []string) int {
	for _, option := range []struct {
		separate, joined string
		words            *[]string
	}{
		{"-mllvm", "-mllvm=", &f.llvm}, {"-Xclang", "-Xclang=", &f.frontend}, {"-Xpreprocessor", "-Wp,", &f.preprocessor},
		{"-Xassembler", "-Wa,", &f.assembler}, {"", "/clang:", &f.gnuDriver}, {"", "-clang:", &f.gnuDriver},
	} {
		value, isJoined := strings.CutPrefix(args[0], option.joined)
		switch {
		case isJoined && strings.HasSuffix(option.joined, ","):
			*option.words = append(*option.words, strings.Split(value, ",")...)
			return 1
		case isJoined:
			*option.words = append(*option.words, value)
			return 1
		case option.separate != "" && args[0] == option.separate && len(args) > 1:
			*option.words = append(*option.words, args[1])
			return 2
		}
	}
	return 0
}

func countOffloadArchitectures(args []string) (count int) {
	for _, arg := range args {
		if name := FlagName(arg); name == "offload-arch" || name == "cuda-gpu-arch" {
			count += 1 + strings.Count(arg, ",")
		}
	}
	return count
}

// removeClangOutputs returns args without the output flags of clang and of the tools that it forwards flags to.
func (c *Command) removeClangOutputs(args []string) (kept []string) {
	isCL := strings.Contains(filepath.Base(c.Name), "clang-cl") || slices.Contains(args, "--driver-mode=cl")
	filter := clangFilter
	if isCL {
		filter = clangCLFilter
	}
	var forwarded forwardedArgs
	for len(args) > 0 && args[0] != "--" {
		arg, count := args[0], forwarded.consumeOption(args)
		if count == 0 {
			count = filter.countOutputArgs(args)
		}
		switch {
		case count > 0:
		case strings.HasPrefix(arg, "-X") && len(arg) > len("-X") && len(args) > 1:
			kept, count = append(kept, args[:2]...), 2
		case joinedOutputPattern().MatchString(arg) && !slices.ContainsFunc([]string{"-obj", "-offload", "-openmp", "-opt-"}, func(prefix string) bool { return strings.HasPrefix(arg, prefix) }):
			count = 1
		default:
			kept, count = append(kept, arg), 1
		}
		args = args[count:]
	}
	if !slices.ContainsFunc(kept, func(arg string) bool { return slices.Contains([]string{"-c", "-S", "-cc1"}, arg) }) {
		kept = append(kept, "-c") // linking produces no dumps
	}
	// -o names one output, but HIP emits one file of device assembly or IR per architecture unless they are bundled.
	if isHIP := slices.ContainsFunc(kept, hipInputPattern().MatchString); isHIP && slices.Contains(kept, "-S") && countOffloadArchitectures(kept) > 1 {
		kept = append(kept, "--gpu-bundle-output")
	}
	for _, arg := range clangFilter.removeOutputs(forwarded.gnuDriver) {
		kept = append(kept, "/clang:"+arg)
	}
	return slices.Concat(kept,
		prefixEach("-Xpreprocessor", preprocessorFilter.removeOutputs(forwarded.preprocessor)),
		prefixEach("-Xassembler", assemblerFilter.removeOutputs(forwarded.assembler)),
		prefixEach("-Xclang", clangFilter.removeOutputs(forwarded.frontend)),
		c.forwardToLLVM(c.removeLLVMOutputs(forwarded.llvm)...), args)
}
