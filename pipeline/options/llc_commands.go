package options

import (
	"path"
	"slices"
	"strings"

	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/compiler"
)

// FindLLCCommands returns, for each RUN line, the words of its first command that runs passes, starting at the program's name.
// It takes the first branch of each %if, and ignores the lines from a malformed directive on.
func FindLLCCommands(src *source.Buffer) (commands [][]source.LocatedString) {
	lines, _ := ParseRunLines(src, func(string) (bool, error) { return true, nil }) // replay reports the error
	for _, line := range lines {
		for _, c := range line.Commands {
			start := slices.IndexFunc(c.Words, func(word source.LocatedString) bool {
				name, _ := SplitProgramName(word.Value)
				return name == "llc" || name == "mirstep" || name == "opt" && strings.Contains(pipeline.JoinValues(c.Words), "-for-gc")
			})
			if start >= 0 {
				commands = append(commands, c.Words[start:])
				break
			}
		}
	}
	return commands
}

// ParseLLCCommands returns the options of each llc command in the RUN lines of src.
// Unknown flags are ignored, as they are meant for other tools or passes.
func ParseLLCCommands(src *source.Buffer, flags []Flag) ([]*Options, error) {
	var commands []*Options
	for _, words := range FindLLCCommands(src) {
		options, err := parse(words[1:], flags)
		if err != nil {
			return nil, err
		}
		commands = append(commands, options)
	}
	return commands, nil
}

// ExtractLLCFlags returns the program and the flags of the first llc command in src, without its input and output.
// The file is untrusted, so a flag that could do more than configure the compiler is an error.
func ExtractLLCFlags(src *source.Buffer) (program string, flags []string, err error) {
	commands := slices.DeleteFunc(FindLLCCommands(src), func(words []source.LocatedString) bool {
		name, _ := SplitProgramName(words[0].Value)
		return name != "llc"
	})
	if len(commands) == 0 {
		return "", nil, nil
	}
	for words := commands[0][1:]; len(words) > 0; words = words[1:] {
		switch word := words[0].Value; {
		case word == "-o" && len(words) > 1:
			words = words[1:]
		case word == "-" || word == "" || strings.HasPrefix(word, "%s") || compiler.FlagName(word) == "o":
		case !compiler.IsSafeArgument(word):
			return "", nil, words[0].Errorf("a RUN line may not load code or name a path").
				WithHint("if you trust it, run `mirstep -- llc …` yourself")
		case word[0] != '-' && len(flags) > 0 && !strings.Contains(flags[len(flags)-1], "="):
			flags[len(flags)-1] += "=" + word
		default:
			flags = append(flags, word)
		}
	}
	return path.Base(commands[0][0].Value), flags, nil
}

// ParseRunLineOptions is ParseLLCCommands with the flag table of o.
func (o *Options) ParseRunLineOptions(src *source.Buffer, targets []*pipeline.Target) ([]*Options, error) {
	return ParseLLCCommands(src, o.table(targets))
}

// SplitProgramName splits a word such as /usr/bin/llc-16 into "llc" and "16".
func SplitProgramName(word string) (name, version string) {
	name = strings.TrimSuffix(path.Base(word), ".exe")
	if stem, number, found := strings.CutLast(name, "-"); found && stem != "" && strings.Trim(number, "0123456789.") == "" {
		return stem, number
	}
	return name, ""
}
