package compiler

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

// BuildInfo is what an LLVM tool prints under --version.
type BuildInfo struct {
	// MajorVersion is 0 if it is unknown.
	MajorVersion  int
	DefaultTriple string
	HasAssertions bool
}

// buildInfoCache maps a program's path and modification time to its BuildInfo.
var buildInfoCache sync.Map

// QueryBuildInfo runs program with --version. Missing values, or all if program is not found, default to those of a release build
// for this host.
func QueryBuildInfo(ctx context.Context, program string) BuildInfo {
	type key struct {
		path     string
		modified time.Time
	}
	path, _ := resolveProgram(program) // os.Stat fails for ""
	info, err := os.Stat(path)
	if err != nil {
		return parseBuildInfo("")
	}
	if buildInfo, found := buildInfoCache.Load(key{path, info.ModTime()}); found {
		return buildInfo.(BuildInfo)
	}
	scratch, err := createScratch("")
	if err != nil {
		return parseBuildInfo("")
	}
	defer os.RemoveAll(scratch)
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var output strings.Builder
	process := newProcess(ctx, path, []string{"--version"}, scratch)
	process.Stdout = &output
	err = runSandboxed(process, scratch, (*exec.Cmd).Run)
	buildInfo := parseBuildInfo(output.String())
	if err == nil {
		buildInfoCache.Store(key{path, info.ModTime()}, buildInfo)
	}
	return buildInfo
}

func parseBuildInfo(output string) BuildInfo {
	architecture := map[string]string{"amd64": "x86_64", "arm64": "aarch64", "386": "i686"}[runtime.GOARCH]
	system := map[string]string{"linux": "unknown-linux-gnu", "darwin": "apple-darwin", "windows": "pc-windows-msvc"}[runtime.GOOS]
	buildInfo := BuildInfo{DefaultTriple: cmp.Or(architecture, runtime.GOARCH) + "-" + cmp.Or(system, "unknown-"+runtime.GOOS), HasAssertions: strings.Contains(output, "with assertions")}
	if match := regexp.MustCompile(`(?:LLVM|clang) version (\d+)`).FindStringSubmatch(output); match != nil {
		buildInfo.MajorVersion, _ = strconv.Atoi(match[1])
	}
	if match := regexp.MustCompile(`Default target: (\S+)`).FindStringSubmatch(output); match != nil {
		buildInfo.DefaultTriple = match[1]
	}
	return buildInfo
}

// queryMajorVersion returns the major LLVM version of the program at path, or 0 if it is unknown.
func queryMajorVersion(ctx context.Context, path string) int {
	// Debian's programs are symbolic links into /usr/lib/llvm-N, so no process is needed.
	resolved, _ := filepath.EvalSymlinks(path)
	if match := regexp.MustCompile(`^/usr/lib/llvm-(\d+)/`).FindStringSubmatch(resolved); match != nil {
		major, _ := strconv.Atoi(match[1])
		return major
	}
	return QueryBuildInfo(ctx, path).MajorVersion
}
