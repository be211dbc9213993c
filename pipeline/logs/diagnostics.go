package logs

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
)

// A DiagnosticParser extracts the first Failure from a compiler's standard error, line by line.
type DiagnosticParser struct {
	// FindTitle maps a function name in a diagnostic to the function's title.
	FindTitle func(name string) string

	failure *Failure
	// verifiedPass is the pass named by the machine verifier's "# After …" banner.
	verifiedPass string
	// inVerifierReport is true within the output of one call of MachineVerifier::report.
	inVerifierReport bool
	// excerptLines is the number of source and caret lines still expected after an error.
	excerptLines int
}

var (
	errorPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^(LLVM ERROR: |UNREACHABLE executed|(\\S.*: )?(fatal )?error: |\\S.*: Assertion `)")
	})
	locatedErrorPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:[1-9]\d*:\d+: (fatal )?error: `) })
	slotIndexPattern    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+[Berd]\s+`) })
	stackEntryPattern   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\d+\.\s+Running pass ['"](.*)['"] on (?:function ['"]@?"?(.*?)"?['"]|module)`)
	})
)

// ParseLine consumes the next line that is not part of a dump.
func (d *DiagnosticParser) ParseLine(line string) {
	const maxMessageLines = 40
	appendMessage := func(kind FailureKind) {
		if d.failure == nil || d.failure.Kind == Truncated {
			d.failure = &Failure{Kind: kind}
		}
		if len(d.failure.Message) < maxMessageLines {
			d.failure.Message = append(d.failure.Message, line)
		}
	}
	switch {
	case strings.HasPrefix(line, "# After "):
		d.verifiedPass = strings.TrimPrefix(line, "# After ")
	case strings.HasPrefix(line, "*** Bad machine code"):
		appendMessage(FailedVerifier)
		d.inVerifierReport = true
		d.SetDefaultLocation(d.verifiedPass, "")
	case (strings.Contains(line, "rror") || strings.Contains(line, "RROR") || strings.Contains(line, "Assertion") || strings.HasPrefix(line, "UNREACH")) && errorPattern().MatchString(line):
		appendMessage(ReportedError)
		d.inVerifierReport, d.excerptLines = false, 0
		if locatedErrorPattern().MatchString(line) {
			d.excerptLines = 2
		}
	case d.excerptLines > 0:
		d.excerptLines--
		if line == "" {
			d.excerptLines = 0
		} else {
			appendMessage(ReportedError)
		}
	case line == "Stack dump:":
		if d.failure == nil || d.failure.Kind == Truncated {
			d.failure = &Failure{Kind: Crashed}
		}
	case d.inVerifierReport && line != "":
		appendMessage(FailedVerifier)
		if name, found := strings.CutPrefix(line, "- function:"); found && d.failure.Function == "" {
			d.failure.Function = d.FindTitle(strings.TrimSpace(name))
		}
		if instr, found := strings.CutPrefix(line, "- instruction:"); found && d.failure.Instruction == "" {
			d.failure.Instruction = slotIndexPattern().ReplaceAllString(strings.TrimSpace(instr), "")
		}
	case d.failure != nil && d.failure.Kind != FailedVerifier && strings.Contains(line, "Running pass "):
		// The stack dump lists the innermost pass last.
		if match := stackEntryPattern().FindStringSubmatch(line); match != nil {
			d.failure.Pass, d.failure.Function = match[1], cmp.Or(d.FindTitle(match[2]), d.failure.Function)
		}
	}
}

// SetDefaultLocation sets the pass and the function of the failure, unless its diagnostic has named them.
func (d *DiagnosticParser) SetDefaultLocation(pass, function string) {
	if f := d.failure; f != nil && (f.Kind != FailedVerifier || function == "" || !d.inVerifierReport) {
		f.Pass, f.Function = cmp.Or(f.Pass, pass), cmp.Or(f.Function, function)
	}
}

// reportTruncation records that the dump of function after pass is incomplete, unless there is an earlier failure.
func (d *DiagnosticParser) reportTruncation(pass, function string) {
	if d.failure == nil {
		d.failure = &Failure{Kind: Truncated, Pass: pass, Function: function, Message: []string{"The incomplete dump is skipped."}}
	}
}

// Failure returns a copy of the first failure so far, or nil.
func (d *DiagnosticParser) Failure() *Failure {
	if d.failure == nil {
		return nil
	}
	failure := *d.failure
	return &failure
}
