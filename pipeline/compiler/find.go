package compiler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const installHint = "install LLVM (Debian and Ubuntu: `apt install llvm-22 clang-22`; macOS: `brew install llvm`)"

// resolveProgram returns the absolute path of a program, given its path or its name on PATH.
func resolveProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("cannot run %s: %w\nTo get it, %s", name, errors.Unwrap(err), installHint)
	}
	return filepath.Abs(path)
}

// FindProgram returns the name on PATH of the given major version of program, which is llc or opt. If version is "", it returns
// the newest.
func FindProgram(program, version string) (name string, found bool) {
	newest := 0
	for _, directory := range filepath.SplitList(os.Getenv("PATH")) {
		paths, _ := filepath.Glob(filepath.Join(directory, program+"-"+cmp.Or(version, "[0-9]")+"*")) // directory may be a malformed pattern
		for _, path := range paths {
			candidate := strings.TrimSuffix(filepath.Base(path), ".exe")
			suffix := candidate[len(program)+1:]
			if major, _ := strconv.Atoi(suffix); major > newest && (version == "" || suffix == version) {
				if _, err := exec.LookPath(candidate); err == nil {
					name, newest = candidate, major
				}
			}
		}
	}
	if path, err := exec.LookPath(program); err == nil {
		ctx := context.Background()
		if version == "" && (name == "" || queryMajorVersion(ctx, path) >= newest) || name == "" && strconv.Itoa(queryMajorVersion(ctx, path)) == version {
			return program, true
		}
	}
	return name, name != ""
}

// FindNewestLLC returns the name of the newest of llc and llc-N on PATH.
func FindNewestLLC() (string, error) {
	name, found := FindProgram("llc", "")
	if !found {
		return "", errors.New("LLVM IR is compiled by llc, and neither llc nor llc-N is on PATH.\nSpecify one with -llc PATH, or " + installHint)
	}
	return name, nil
}
