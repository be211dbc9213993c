package logs

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
)

// A Job identifies one translation unit compiled for one target. clang's driver runs a job for each
// offload architecture and one for the host.
type Job struct {
	// Target is a GPU target ID such as gfx90a:xnack+, or else a triple.
	Target string
	Source string
}

// JobMarker is the line that clang's driver prints before each job under CC_PRINT_OPTIONS (Compilation::ExecuteCommand).
const JobMarker = "[Logging clang options]"

const jobCommandPrefix = ` "`

var (
	jobOptionPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?: -(triple|target-cpu|main-file-name) |(mcpu)=)(\S+)|([-+])(xnack|sramecc)\b`)
	})
	cpuAttributePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"target-cpu"="([^"]+)"`) })
)

// IsJobCommand reports whether line is a command that clang's driver prints under -v or CC_PRINT_OPTIONS.
func IsJobCommand(line string) bool { return strings.HasPrefix(line, jobCommandPrefix) }

// ParseJob parses a command that clang's driver prints. found is false if the command generates no code.
func ParseJob(line string) (job Job, found bool) {
	if !IsJobCommand(line) {
		return job, false
	}
	line = strings.ReplaceAll(line, `"`, "")
	options, features := map[string]string{}, ""
	for _, match := range jobOptionPattern().FindAllStringSubmatch(line, -1) {
		if feature := ":" + match[5] + match[4]; match[5] != "" && !strings.Contains(features, feature) {
			features += feature
		}
		options[match[1]+match[2]] = match[3]
	}
	// A linker generates code under LTO.
	if !strings.Contains(line, " -cc1 ") {
		return Job{Target: options["mcpu"] + features}, options["mcpu"] != ""
	}
	return Job{formatTarget(options["triple"], options["target-cpu"]) + features, options["main-file-name"]}, true
}

// formatTarget returns the name by which users select a target: the processor for a GPU, and the triple otherwise.
func formatTarget(triple, cpu string) string {
	if strings.HasPrefix(triple, "amdg") || strings.HasPrefix(triple, "nvptx") {
		return cmp.Or(cpu, triple)
	}
	return triple
}
