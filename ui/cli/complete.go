package cli

// Shell completion. A shell's script passes the command line so far, and the candidates come from the tables behind -help.

import (
	"embed"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"mirstep/fixtures"
	"mirstep/mir"
	"mirstep/pipeline"
	"mirstep/pipeline/archive"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/options"
	"mirstep/ui/cmdline"
)

//go:embed completion
var completionScripts embed.FS

const (
	// completeCommand is the hidden command that the scripts call.
	completeCommand = "__complete"
	// fileCompletionMarker is the candidate that asks the shell for its own list of files.
	fileCompletionMarker = ":files"
)

func (v *invocation) completion() error {
	script, err := completionScripts.ReadFile("completion/" + v.flags.Arguments[0])
	if err != nil {
		return usageError("completion is for bash, zsh or fish")
	}
	_, err = v.Out.Write(script)
	return err
}

// complete prints the completions of the last word of line.
func (v *invocation) complete(line string) error {
	words := strings.Fields("mirstep " + line + "‸")[1:]
	before, word := words[min(1, len(words)-1):len(words)-1], strings.TrimSuffix(words[len(words)-1], "‸")
	kept, candidates := v.listCandidates(before, word)
	// Function names come from a file, and a shell may expand a candidate, so only plain words are printed.
	plain, text := regexp.MustCompile(`^[\w.+-]+$`), ""
	for _, candidate := range candidates {
		if candidate == fileCompletionMarker {
			text += fileCompletionMarker + "\n"
		} else if strings.HasPrefix(kept+candidate, word) && plain.MatchString(candidate) {
			text += kept + candidate + "\n"
		}
	}
	_, err := io.WriteString(v.Out, text)
	return err
}

// listCandidates returns the prefix of word that completion keeps, and the candidates for the rest.
func (v *invocation) listCandidates(before []string, word string) (kept string, candidates []string) {
	flags := cmdline.ListAll(v.targets)
	takingValue := func(word string) int {
		return slices.IndexFunc(flags, func(f options.Flag) bool {
			return f.ValueName != "" && (word == "-"+f.Name || word == "--"+f.Name)
		})
	}
	name, _, hasValue := strings.Cut(word, "=")
	if !hasValue && len(before) > 0 {
		name = before[len(before)-1]
	}
	switch flag := takingValue(name); {
	case slices.Contains(before, "--"):
		return "", []string{fileCompletionMarker}
	case flag >= 0:
		return word[:strings.LastIndexAny(word, "=,")+1], v.listFlagValues(flags[flag], before)
	case strings.HasPrefix(word, "-"):
		for _, f := range flags {
			if f.Help != "" {
				candidates = append(candidates, f.Name)
			}
		}
		return word[:len(word)-len(strings.TrimLeft(word, "-"))], candidates
	case slices.Equal(before, []string{"-help"}):
		return "", slices.Sorted(maps.Keys(helpTopics))
	case slices.Equal(before, []string{"completion"}):
		return "", []string{"bash", "fish", "zsh"}
	case len(before) == 0:
		for _, c := range listCommands()[1:] {
			candidates = append(candidates, c.name)
		}
	}
	// Fixtures are offered only after a first letter, so that they do not outnumber the user's files.
	if word != "" {
		for _, f := range append(fixtures.All(), fixtures.Recorded()...) {
			candidates = append(candidates, f.Name)
		}
	}
	return "", append(candidates, fileCompletionMarker)
}

func (v *invocation) listFlagValues(flag options.Flag, before []string) (values []string) {
	passes := pipeline.AllPasses(v.targets)
	switch flag.Name {
	case "o", "llc":
		return []string{fileCompletionMarker}
	case "run-pass":
		for _, pass := range passes {
			if !pass.IsMirstepOnly {
				values = append(values, pass.Name)
			}
		}
		return append(values, "none")
	case "bug", "no-bug":
		for _, bug := range pipeline.AllBugs(passes) {
			values = append(values, bug.Name)
		}
	case "mcpu", "mtriple":
		for _, target := range v.targets {
			if flag.Name == "mtriple" {
				values = append(values, target.Architectures...)
			} else if target.CPUs != nil {
				values = append(values, target.CPUs()...)
			}
		}
	case "func":
		for _, word := range before {
			if saved := v.openRecording(word); saved != nil {
				values = append(values, saved.Functions()...)
				saved.Close()
			} else {
				values = append(values, v.listFunctionNames(word)...)
			}
		}
	case "into":
		for _, word := range before {
			if saved := v.openRecording(word); saved != nil {
				values = append(values, saved.ListSavedPasses()...)
				saved.Close()
			}
		}
		return append(values, "all")
	default:
		if strings.Contains(flag.ValueName, "|") {
			return strings.Split(flag.ValueName, "|")
		}
	}
	return values
}

// openRecording opens the recording that word names, as a fixture or a regular file. It returns nil for any other word.
func (v *invocation) openRecording(word string) *compilation.Compilation {
	spec := compilation.InputSpec{Path: word, Recording: lookupFixture(word).Recording()}
	if info, err := os.Stat(word); spec.Recording == nil && (err != nil || !info.Mode().IsRegular() || !strings.HasSuffix(word, archive.Extension)) {
		return nil
	}
	_, saved, _ := compilation.Load(spec, nil, new(options.Options), v.targets) // completion prints no error
	return saved
}

// listFunctionNames lists the functions of a fixture or a file of MIR, if the word names one.
func (v *invocation) listFunctionNames(word string) (names []string) {
	if info, err := os.Stat(word); findFixture(word) == nil && (err != nil || !info.Mode().IsRegular() || !strings.HasSuffix(word, ".mir")) {
		return nil
	}
	source, err := v.readSource(word)
	if err != nil {
		return nil
	}
	file, err := mir.ParseFile(source)
	if err != nil {
		return nil
	}
	for _, d := range file.Functions {
		names = append(names, d.Name)
	}
	return names
}
