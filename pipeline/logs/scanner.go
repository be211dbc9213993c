package logs

// This file builds the index from the tokens of a log: lines and whole function dumps.

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/dump"
)

// ErrNoCompleteDump is the error for a log that has banners but no complete dump.
var ErrNoCompleteDump = errors.New("has pass banners but no complete dump: it is truncated, -filter-print-funcs matched no function, or it is from -print-changed=diff")

// A scanner builds the index of a Log.
type scanner struct {
	*Log
	offset int64
	// searchedBytes is the length of the prefix of an incomplete function dump that is known not to contain its last line.
	searchedBytes int
	// tokenKind is the kind of the token that splitToken returned last.
	tokenKind tokenKind

	section section
	// lastFunction is the function of the latest dump. A following loop or region dump belongs to it too.
	lastFunction *functionEntry
	// verifierBanner is the text of the latest "# After …" or "# Before …" line, which precedes the machine verifier's dump.
	verifierBanner string
	bannerCount    int

	unit *translationUnit
	// firstDumpPoint is the dumpPoint of the unit's first module dump.
	firstDumpPoint dumpPoint
	// lastWasLegacyFunctionPass is true if the latest dump is of one function, from the legacy pass manager.
	lastWasLegacyFunctionPass bool

	// validatesDumps is false for the log of a compiler that mirstep runs, since no other process writes to it.
	validatesDumps bool
	// corruption, once set, ends the scan.
	corruption *corruption
	// sawInterruptedDump is true once a banner has appeared within a dump. If the rest of that dump follows, its compiler did not
	// crash, and the output of two compilers is interleaved.
	sawInterruptedDump bool
	// machineHeader is the first line of the latest machine code dump, until its last line has been read.
	machineHeader []byte
}

func newScanner(l *Log, coverage Coverage) *scanner {
	s := &scanner{Log: l, validatesDumps: coverage == UnknownCoverage}
	s.startUnit()
	l.diagnostics.FindTitle = s.findTitle
	return s
}

// rejectLine reports the current line as corrupt, which ends the scan.
func (s *scanner) rejectLine(line []byte, cause string) {
	if s.validatesDumps {
		s.corruption = &corruption{s.offset, string(bytes.TrimSuffix(line, []byte("\n"))), cause}
	}
}

func (s *scanner) scan(text io.Reader) error {
	tokens := bufio.NewScanner(text)
	tokens.Buffer(make([]byte, 1<<18), MaxDumpSize)
	tokens.Split(s.splitToken)
	for s.corruption == nil && tokens.Scan() {
		s.mutex.Lock()
		if s.tokenKind == lineToken {
			s.readLine(tokens.Bytes())
		} else {
			s.readFunctionDump(tokens.Bytes())
		}
		s.mutex.Unlock()
		s.offset += int64(len(tokens.Bytes()))
		s.scannedBytes.Store(s.offset)
	}
	if s.corruption != nil {
		return s.newCorruptionError(s.corruption)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.closeSection()
	switch err := tokens.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s: a dump or a line at byte %d is larger than the limit of %d GiB", s.Name, s.offset, MaxDumpSize>>30)
	case err == nil && len(s.functions) == 0 && s.bannerCount > 0:
		return fmt.Errorf("%s %w", s.Name, ErrNoCompleteDump)
	default:
		return err
	}
}

// readLine consumes a line outside any function dump.
func (s *scanner) readLine(text []byte) {
	if index := findBanner(text, 0); index >= 0 {
		s.readBanner(text, index)
		return
	}
	if hasPrefix(text, machineFooter) {
		s.checkMachineFooter(text, s.machineHeader)
		s.machineHeader = nil
		return
	}
	// Debug output may print a function after other text on the same line.
	if index := bytes.Index(text, []byte(dump.MachineHeaderPrefix)); index >= 0 && !s.section.isOpen {
		s.machineHeader = bytes.Clone(text[index:])
	}
	if bytes.Contains(text, []byte("Dump ")) && bannerSuffixPattern().Match(text) {
		s.rejectLine(text, causeSplicedLine)
	}
	switch text[0] {
	case '\n', '!', '@', '%', '$':
		return
	case '}':
		if s.sawInterruptedDump {
			s.rejectLine(text, causeInterleaved)
		}
	case ' ', '\t':
		if !hasPrefix(text, jobCommandPrefix) {
			break
		}
		if job, found := ParseJob(string(text)); found {
			s.startJob(job)
			return
		}
	}
	if isBlank(text[0]) && s.section.isOpen && len(s.section.functions) == 0 && !s.section.isModule {
		s.section.isFragment = s.section.isFragment || !hasPrefix(text, " #") && hasPrefix(text, "  ") && !hasPrefix(text, "   ")
		return
	}
	if hasPrefix(text, "attributes #") {
		s.readAttributes(text)
		return
	}
	if hasPrefix(text, "declare ") {
		return
	}
	line := strings.TrimSuffix(string(text), "\n")
	if strings.HasPrefix(line, "; ModuleID") || strings.HasPrefix(line, "target triple") {
		s.section.isModule = true
		s.readModuleHeader(line)
	} else if strings.HasPrefix(line, "# After ") || strings.HasPrefix(line, "# Before ") {
		s.closeSection()
		s.verifierBanner = line[len("# "):]
	}
	s.diagnostics.ParseLine(line)
	if s.diagnostics.failure != nil && s.lastFunction != nil {
		s.diagnostics.SetDefaultLocation("", s.lastFunction.title())
	}
}

// checkMachineFooter rejects text, the last line of a machine code dump, unless it matches header, the first line of the latest
// one. A log may start within a dump.
func (s *scanner) checkMachineFooter(text, header []byte) {
	name, isFooter := bytes.CutPrefix(text, []byte(machineFooter+" for function "))
	name, hasPeriod := bytes.CutSuffix(name, []byte(".\n"))
	switch {
	case header == nil && s.sawInterruptedDump:
		s.rejectLine(text, causeInterleaved)
	case header == nil && s.bannerCount > 0:
		s.rejectLine(text, "this dump has no header line: other output is spliced into it")
	case header != nil && isFooter && hasPeriod && !bytes.HasPrefix(header, slices.Concat([]byte(dump.MachineHeaderPrefix), name, []byte(":"))):
		s.rejectLine(text, causeInterleaved)
	}
}

// readFunctionDump adds the dump of one function to the index.
func (s *scanner) readFunctionDump(text []byte) {
	d := Dump{log: s.Log, span: span{s.offset, int64(len(text))}, Hash: hashText(text)}
	var name string
	if hasPrefix(text, dump.MachineHeaderPrefix) {
		header, _, _ := bytes.Cut(text, []byte("\n"))
		d.Syntax, s.machineHeader = dump.Machine, bytes.Clone(header)
		header = header[len(dump.MachineHeaderPrefix):]
		name = string(header[:max(bytes.LastIndexByte(header, ':'), 0)])
	} else {
		_, header, _ := bytes.Cut(text[max(bytes.Index(text, []byte("define ")), 0):], []byte("@"))
		header, _, _ = bytes.Cut(header, []byte("\n"))
		name = mir.UnquoteName(string(header))
	}
	b, f := s.section.banner, s.unit.latestByName[name]
	unitFunctions := ParseUnitFunctions(b.unit)
	switch {
	case s.section.isOpen && s.section.isModule && len(unitFunctions) > 0 && !slices.Contains(unitFunctions, name):
		return // -print-module-scope also prints the functions that the pass did not run on
	case b.isLegacyChangeReport && d.Syntax == dump.IR && !s.validatesDumps:
		return // a recording run has -print-after for these passes, which also covers loop passes and obeys -filter-print-funcs
	case s.section.isOpen:
	case d.Syntax != dump.Machine || s.bannerCount > 0 && s.verifierBanner == "":
		return // debug output from within a pass
	default:
		b = banner{pass: Pass{Name: strings.TrimPrefix(s.verifierBanner, "After ")}, point: unknownPoint}
		if strings.HasPrefix(s.verifierBanner, "Before ") {
			b.pass.Name = ""
		}
	}
	// The missing lines of an incomplete dump would appear as deletions, so it is skipped. The exception is the only dump of a
	// function, which may have been pasted without its end.
	s.sawInterruptedDump = s.sawInterruptedDump || s.tokenKind == interruptedFunctionToken
	if s.tokenKind == interruptedFunctionToken || s.tokenKind == truncatedFunctionToken && (f != nil || name == "") {
		if s.tokenKind == interruptedFunctionToken {
			s.skipInterruptedDump(f, b, text, d.Syntax)
		}
		s.diagnostics.reportTruncation(b.pass.String(), s.findTitle(name))
		s.section, s.machineHeader = section{}, nil
		return
	}
	rawHash := d.Hash
	if s.validatesDumps && (f == nil || f.validatedHash != rawHash) {
		repaired, corrupt := repairDump(text, d.Syntax)
		if corrupt != nil && s.tokenKind == functionToken {
			s.corruption, corrupt.offset = corrupt, corrupt.offset+s.offset
			return
		}
		if !bytes.Equal(repaired, text) {
			text, d.Hash, d.needsRepair = repaired, hashText(repaired), true
		}
	}
	pass := s.internPass(b.pass)
	switch isAnonymousIR := d.Syntax == dump.IR && isNumber(name); {
	case isAnonymousIR && s.section.isModule:
		s.section.anonymousDumps = append(s.section.anonymousDumps, anonymousDump{d, name, computeHistogram(text)})
		return
	case name == "" && d.Syntax == dump.Machine:
		f = s.assignMachineDump(machineBanner{pass, b.point}, text)
	case f == nil || f.hasMachineCode && d.Syntax == dump.IR && f.events[0].pass == pass:
		f = s.addFunction(name)
		fallthrough
	default:
		if isAnonymousIR && !f.hasMachineCode {
			f.anonymous = &anonymousState{histogram: computeHistogram(text)}
		}
	}
	if !d.needsRepair {
		f.validatedHash = rawHash
	}
	s.addDump(f, passEvent{pass, d, b.point, fullDump})
	if d.Syntax == dump.Machine {
		// Only -print-changed names the function in the banner of a machine pass.
		s.hasAllPasses = s.hasAllPasses || b.unit != "" && b.pass.Argument != ""
		s.unit.hasMachineCode = true
		s.closeSection()
	}
}

// skipInterruptedDump records the pass of a dump that a banner interrupts, so that its changes are not attributed to the next
// pass alone.
func (s *scanner) skipInterruptedDump(f *functionEntry, b banner, text []byte, syntax dump.Syntax) {
	if _, corrupt := repairDump(text[:bytes.LastIndexByte(text, '\n')+1], syntax); corrupt != nil && s.validatesDumps {
		s.corruption, corrupt.offset = corrupt, corrupt.offset+s.offset
	} else if f != nil {
		f.events = append(f.events, passEvent{pass: s.internPass(b.pass), point: b.point, status: missingDump})
	}
}

func (s *scanner) addDump(f *functionEntry, event passEvent) {
	if len(f.events) > 0 {
		s.signalSecondDump()
	}
	f.events, f.hasMachineCode = append(f.events, event), f.hasMachineCode || event.Syntax == dump.Machine
	s.noteDump(f, event)
	s.lastFunction, s.section.functions = f, append(s.section.functions, f)
	s.lastWasLegacyFunctionPass = !s.section.isModule && s.section.unit == "" && (event.pass.Argument != "" || strings.Contains(event.pass.Name, " "))
}

// internPass returns the canonical pointer for pass, so that passes can be compared by pointer.
func (s *scanner) internPass(pass Pass) *Pass {
	interned := s.passes[pass]
	if interned == nil {
		interned = &pass
		s.passes[pass] = interned
	}
	return interned
}
