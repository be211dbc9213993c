package options

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/compiler"
)

// ParseCommandLine parses a command's arguments. Every flag must be in AllFlags or in extra, unless llc is to compile the input.
func ParseCommandLine(args []string, targets []*pipeline.Target, extra ...Flag) (*Options, error) {
	var commands [][]string
	if end := slices.Index(args, "--"); end >= 0 {
		args, commands = args[:end], splitCommands(args[end+1:])
	}
	flags := AllFlags(targets)
	o, err := parse(locateArgs(args), slices.Concat(flags, extra))
	if err != nil {
		return nil, err
	}
	o.flagTable, o.Commands = flags, commands // a file's RUN lines must not set the variables of extra
	if len(o.Compilers) == 0 && !slices.ContainsFunc(o.Arguments, HasIRExtension) {
		return o, o.unknownFlagErr
	}
	return o, nil
}

// splitCommands starts a new command at each "--" that is followed by a compiler's name.
func splitCommands(words []string) [][]string {
	for n := 1; n+1 < len(words); n++ {
		if words[n] == "--" && compiler.CanRecord(words[n+1]) {
			return append([][]string{words[:n]}, splitCommands(words[n+1:])...)
		}
	}
	return [][]string{words}
}

// locateArgs gives each of args its position in the command line, for errors.
func locateArgs(args []string) []source.LocatedString {
	src := &source.Buffer{Name: pipeline.CommandLineName, Text: strings.Join(args, " ")}
	words, offset := make([]source.LocatedString, len(args)), 0
	for n, arg := range args {
		words[n] = source.LocatedString{Value: arg, Source: src, Offset: offset}
		offset += len(arg) + 1
	}
	return words
}

// parse parses words with the table flags. An unknown flag is not an error here; see UnknownFlagError.
func parse(words []source.LocatedString, flags []Flag) (*Options, error) {
	o := &Options{Settings: map[string]source.LocatedString{}, flagTable: flags}
	for n := 0; n < len(words); n++ {
		word := words[n]
		if len(word.Value) < 2 || word.Value[0] != '-' {
			o.Arguments = append(o.Arguments, word.Value)
			continue
		}
		name, text, hasValue := strings.Cut(strings.TrimPrefix(word.Value[1:], "-"), "=")
		index := slices.IndexFunc(flags, func(f Flag) bool { return f.Name == name })
		if index < 0 {
			o.unknownFlagErr = cmp.Or[error](o.unknownFlagErr, word.Errorf("unknown flag %s", word.Value).
				WithHint("`mirstep -help` lists them"))
			o.LLCArgs = append(o.LLCArgs, word.Value)
			continue
		}
		value := source.LocatedString{Value: text, Source: word.Source, Offset: word.Offset + len(word.Value) - len(text)}
		switch {
		case hasValue:
		case flags[index].ValueName == "":
			value.Value = "true"
		case n+1 == len(words):
			return nil, word.Errorf("-%s needs a value: %s", name, flags[index].ValueName)
		default:
			n++
			value = words[n]
		}
		if err := flags[index].set(o, value); err != nil {
			return nil, err
		}
		if flags[index].isForwarded() && (hasValue || flags[index].ValueName == "") {
			o.LLCArgs = append(o.LLCArgs, word.Value)
		} else if flags[index].isForwarded() {
			o.LLCArgs = append(o.LLCArgs, word.Value+"="+value.Value)
		}
	}
	return o, nil
}

// HasIRExtension reports whether path ends in .ll or .bc, before any extension of a compressed file.
func HasIRExtension(path string) bool {
	extension := filepath.Ext(TrimCompressionExtension(path))
	return extension == ".ll" || extension == ".bc"
}

// TrimCompressionExtension returns path without a final .gz or .zst.
func TrimCompressionExtension(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path, ".gz"), ".zst")
}
