package compiler

// This file expands response files and clang's configuration files, because their options can name output files too.

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/shlex"
)

// expandResponseFiles replaces each @FILE by the arguments in FILE, like cl::ExpansionContext::expandResponseFiles. Within a
// configuration file, relative paths are resolved against configDirectory. Elsewhere configDirectory is "".
func (c *Command) expandResponseFiles(words []string, configDirectory string, depth int) (expanded []string, err error) {
	const maxDepth = 8
	for _, word := range words {
		path, isFile := strings.CutPrefix(word, "@")
		if !filepath.IsAbs(path) {
			path = filepath.Join(configDirectory, path)
		}
		content, err := []byte(nil), os.ErrNotExist
		if isFile {
			content, err = os.ReadFile(path)
		}
		if err != nil {
			expanded = append(expanded, word) // the compiler also treats it as a literal argument
			continue
		}
		c.argumentFiles = append(c.argumentFiles, path)
		text, innerDirectory := strings.TrimPrefix(string(content), "\ufeff"), ""
		if configDirectory != "" {
			innerDirectory = filepath.Dir(path)
			text = regexp.MustCompile(`\\\r?\n`).ReplaceAllString(text, "")
		}
		inner, err := shlex.Split(text)
		if err != nil || depth == maxDepth {
			return nil, fmt.Errorf("%s: this response file has an unterminated quote or includes itself", path)
		}
		for n := range inner {
			if configDirectory != "" {
				// A leading "$" only moves the option to the end of the linker's command.
				inner[n] = strings.ReplaceAll(strings.TrimPrefix(inner[n], "$"), "<CFGDIR>", innerDirectory)
			}
		}
		inner, err = c.expandResponseFiles(inner, innerDirectory, depth+1)
		if err != nil {
			return nil, err
		}
		expanded = append(expanded, inner...)
	}
	return expanded, nil
}

// expandConfigFiles replaces each --config by the options in its file, and puts those before the command's own options, like
// Driver::loadConfigFiles. A --config whose file is not found is passed on to clang.
func (c *Command) expandConfigFiles(args []string) ([]string, error) {
	var configured, rest []string
	for n := 0; n < len(args); n++ {
		name, isJoined := strings.CutPrefix(args[n], "--config=")
		if args[n] == "--config" && n+1 < len(args) {
			name = args[n+1]
		} else if !isJoined {
			rest = append(rest, args[n])
			continue
		}
		path := c.findConfigFile(name, args)
		if path == "" {
			rest = append(rest, args[n])
			continue
		}
		options, err := c.expandResponseFiles([]string{"@" + path}, filepath.Dir(path), 0)
		if err != nil {
			return nil, err
		}
		configured = append(configured, options...)
		if !isJoined {
			n++
		}
	}
	return append(configured, rest...), nil
}

// findConfigFile returns the absolute path of a configuration file, or "". A name without a directory is searched for in
// --config-user-dir, --config-system-dir and the executable's directory, in that order.
func (c *Command) findConfigFile(name string, args []string) string {
	candidates := []string{name}
	if filepath.Base(name) == name {
		candidates = nil
		for _, option := range []string{"--config-user-dir=", "--config-system-dir="} {
			for _, arg := range slices.Backward(args) {
				if directory, found := strings.CutPrefix(arg, option); found {
					candidates = append(candidates, filepath.Join(directory, name))
					break
				}
			}
		}
		if executable, err := filepath.EvalSymlinks(c.path); err == nil {
			candidates = append(candidates, filepath.Join(filepath.Dir(executable), name))
		}
	}
	for _, candidate := range candidates {
		if absolute, err := filepath.Abs(candidate); err == nil && isRegularFile(absolute) {
			return absolute
		}
	}
	return ""
}

func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
