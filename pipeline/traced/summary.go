package traced

// This file words the net effect of a step.

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mirstep/mir"
	"mirstep/mir/format"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/tracer"
)

// A topic is a kind of clause. A summary lists the topics in this order, and abbreviates the later ones first.
type topic uint8

const (
	poppedTopic topic = iota
	evictedTopic
	assignedTopic
	spilledTopic
	blockInsertedTopic
	blockErasedTopic
	rewrittenTopic
	erasedTopic
	replacedTopic
	changedTopic
	insertedTopic
	movedTopic
	livenessTopic
	regInfoTopic
	blockMovedTopic
	blockChangedTopic
	renumberedTopic
	headerTopic
	temporaryTopic
	pushedTopic
	topicCount
)

// abbreviations holds the noun and the participle that count the clauses of each topic.
var abbreviations = [topicCount][2]string{
	poppedTopic: {"instruction", "popped"}, evictedTopic: {"register", "evicted"}, assignedTopic: {"register", "assigned"}, spilledTopic: {"register", "spilled"},
	blockInsertedTopic: {"block", "inserted"}, blockErasedTopic: {"block", "erased"}, rewrittenTopic: {"instruction", "replaced"},
	erasedTopic: {"instruction", "erased"}, replacedTopic: {"register", "replaced"}, changedTopic: {"instruction", "changed"},
	insertedTopic: {"instruction", "inserted"}, movedTopic: {"instruction", "moved"}, livenessTopic: {"instruction", "got other liveness flags"},
	regInfoTopic:    {"register", "changed in class, bank or type"},
	blockMovedTopic: {"block", "moved"}, blockChangedTopic: {"block header", "changed"}, renumberedTopic: {"block", "renumbered"},
	headerTopic: {"function header line", "changed"}, temporaryTopic: {"temporary instruction", "erased"}, pushedTopic: {"instruction", "pushed"},
}

const (
	maxSummaryLen = 79
	// maxDetailCount limits the clauses of one topic in the details. The diff shows all changes.
	maxDetailCount = 8
)

// A describer collects the clauses of one step.
type describer struct {
	*snapshot
	clauses [topicCount][]string
	// replacedBy maps each register that the step replaced throughout to its replacement.
	replacedBy map[target.Reg]target.Reg
}

func (d *describer) add(t topic, words ...string) {
	d.clauses[t] = append(d.clauses[t], strings.Join(words, ""))
}

// describeStep words the edits that s covers, which must be the last ones, and the decisions among them.
func describeStep(s *snapshot, subject pipeline.StepSubject, decisions []decision, replacements []replacement) pipeline.Description {
	d := &describer{snapshot: s}
	d.describeReplacements(replacements)
	d.describeInstrs()
	d.describeRegs()
	d.describeBlocks()
	d.describeHeader()
	d.describeDecisions(decisions)
	description := d.summarize()
	if description.Summary == "" && subject.Instr != mir.NoInstr {
		description.Summary = d.formatInstr(subject) + " changed and restored"
	} else if description.Summary == "" {
		description.Summary = "the function was changed and restored"
	}
	switch {
	case subject.Instr == mir.NoInstr || len(decisions) > 0 && decisions[0].Kind < tracer.PushInstr:
		description.Title, _, _ = strings.Cut(description.Summary, "; ")
	case subject.Reg == target.NoReg:
		description.Title = s.f.OpcodeName(subject.Opcode)
	default:
		description.Title = s.f.OpcodeName(subject.Opcode) + " " + s.f.RegName(subject.Reg)
	}
	return description
}

// summarize joins the clauses. While the result is too long, it replaces those of a topic by their count, and moves them to
// the details. A first topic of one clause names the subject, and is kept longest.
func (d *describer) summarize() (description pipeline.Description) {
	const separator = "; "
	var topics []topic
	var parts []string
	length := -len(separator)
	for t := range topicCount {
		if len(d.clauses[t]) > 0 {
			topics, parts = append(topics, t), append(parts, strings.Join(d.clauses[t], separator))
			length += len(parts[len(parts)-1]) + len(separator)
		}
	}
	for _, minClauseCount := range [...]int{2, 1} {
		for n, t := range slices.Backward(topics) {
			if length <= maxSummaryLen || len(d.clauses[t]) < minClauseCount || minClauseCount == 1 && (n == 0 || len(d.clauses[t]) > 1) {
				continue
			}
			if count := format.Count(len(d.clauses[t]), abbreviations[t][0]) + " " + abbreviations[t][1]; len(count) < len(parts[n]) {
				length, parts[n] = length+len(count)-len(parts[n]), count
			}
		}
	}
	// If that is not enough, the last topics are only in the details, and finally the first is abbreviated too.
	const ellipsis = "; …"
	keptCount := len(parts)
	join := func() string {
		if keptCount < len(parts) {
			return strings.Join(parts[:keptCount], separator) + ellipsis
		}
		return strings.Join(parts, separator)
	}
	isTooLong := func() bool { return length > maxSummaryLen && utf8.RuneCountInString(join()) > maxSummaryLen }
	for isTooLong() && keptCount > 1 {
		keptCount--
	}
	if isTooLong() {
		subject, _, hasDetail := strings.Cut(parts[0], ": ")
		parts[0] = subject + " changed"
		if t := topics[0]; !hasDetail || isTooLong() {
			parts[0] = format.Count(len(d.clauses[t]), abbreviations[t][0]) + " " + abbreviations[t][1]
		}
	}
	for n, t := range topics {
		if n >= keptCount || !strings.HasPrefix(parts[n], d.clauses[t][0]) {
			description.Details = append(description.Details, d.clauses[t][:min(len(d.clauses[t]), maxDetailCount)]...)
			if omittedCount := len(d.clauses[t]) - maxDetailCount; omittedCount > 0 {
				description.Details = append(description.Details, "and "+strconv.Itoa(omittedCount)+" more")
			}
		}
	}
	description.Summary = join()
	return description
}

// formatInstr names an instruction, as in "%5 = COPY".
func (d *describer) formatInstr(subject pipeline.StepSubject) string {
	switch {
	case subject.Instr == mir.NoInstr:
		return "an instruction outside the function"
	case subject.Reg == target.NoReg:
		return d.f.OpcodeName(subject.Opcode)
	}
	return d.f.RegName(subject.Reg) + " = " + d.f.OpcodeName(subject.Opcode)
}

func (d *describer) describeDecisions(decisions []decision) {
	for _, decision := range decisions {
		reg := "%" + strconv.Itoa(int(decision.Reg))
		switch decision.Kind {
		case tracer.AssignReg:
			d.add(assignedTopic, reg, " assigned to ", decision.Text)
		case tracer.UnassignReg:
			d.add(evictedTopic, reg, " evicted from ", decision.Text)
		case tracer.SpillReg:
			d.add(spilledTopic, reg, " spilled")
		case tracer.PushInstr:
			d.add(pushedTopic, d.formatInstr(decision.subject), " pushed")
		case tracer.PopInstr:
			// The clause of a popped instruction that is also edited already names it.
			if n, isSaved := d.instrIndices[decision.subject.Instr]; !isSaved || d.classify(&d.instrs[n]) == unchanged {
				d.add(poppedTopic, d.formatInstr(decision.subject), " popped")
			}
		}
	}
}

func (d *describer) describeReplacements(replacements []replacement) {
	if len(replacements) > 0 {
		d.replacedBy = make(map[target.Reg]target.Reg, len(replacements))
	}
	for _, r := range replacements {
		d.replacedBy[r.old] = r.by
		if r.defCount > 0 {
			d.add(replacedTopic, d.f.RegName(r.old), " replaced by ", d.f.RegName(r.by))
		} else {
			d.add(replacedTopic, format.Count(r.useCount, "use"), " of ", d.f.RegName(r.old), " replaced by ", d.f.RegName(r.by))
		}
	}
}

func (d *describer) describeInstrs() {
	successors := d.pairRewrites()
	for n := range d.instrs {
		saved := &d.instrs[n]
		successor, isPaired := successors[saved.Instr]
		switch kind, current := d.classify(saved), newSubject(d.f, saved.Instr); {
		case kind == erased && isPaired:
			d.add(rewrittenTopic, d.formatInstr(saved.StepSubject), " replaced by ", d.f.OpcodeName(d.f.Opcode(successor)))
		case kind == erased:
			d.add(erasedTopic, d.formatInstr(saved.StepSubject), " erased")
		case kind == inserted && !isPaired:
			d.add(insertedTopic, d.formatInstr(current), " inserted")
		case kind == temporary:
			d.add(temporaryTopic, d.formatInstr(current), " inserted and erased")
		case kind == changed || kind == moved:
			if kind == changed {
				d.describeChange(saved)
			}
			if saved.isMoved && current.Block == saved.Block {
				d.add(movedTopic, d.formatInstr(current), " moved within ", current.BlockNumber.String())
			} else if saved.isMoved {
				d.add(movedTopic, d.formatInstr(current), " moved from ", saved.BlockNumber.String(), " to ", current.BlockNumber.String())
			}
		}
	}
}

// pairRewrites pairs each erased instruction with an inserted one that defines its result, or the replacement of that. The map
// has both directions.
func (d *describer) pairRewrites() (pairs map[mir.InstrID]mir.InstrID) {
	if len(d.instrs) < 2 {
		return nil
	}
	pairs, definers := map[mir.InstrID]mir.InstrID{}, map[target.Reg]mir.InstrID{}
	for n := range d.instrs {
		if saved := &d.instrs[n]; d.classify(saved) == inserted && d.f.Result(saved.Instr) != target.NoReg {
			definers[d.f.Result(saved.Instr)] = saved.Instr
		}
	}
	for n := range d.instrs {
		saved := &d.instrs[n]
		result := cmp.Or(d.replacedBy[saved.Reg], saved.Reg)
		if successor, found := definers[result]; found && d.classify(saved) == erased {
			pairs[saved.Instr], pairs[successor] = successor, saved.Instr
			delete(definers, result)
		}
	}
	return pairs
}

// describeChange adds a clause for a changed instruction, unless replacements of registers explain all of its changes.
func (d *describer) describeChange(saved *savedInstr) {
	f, name := d.f, d.formatInstr(saved.StepSubject)
	before, after := saved.operands, f.Operands(saved.Instr)
	if opcode := f.Opcode(saved.Instr); opcode != saved.Opcode {
		d.add(changedTopic, name, " changed to ", f.OpcodeName(opcode))
		return
	}
	// Trim the operands that are equal but for a replacement.
	isExplained := func(old, current mir.Operand) bool {
		return old == current || current.Reg() != target.NoReg && d.replacedBy[old.Reg()] == current.Reg()
	}
	for len(before) > 0 && len(after) > 0 && isExplained(before[0], after[0]) {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && isExplained(before[len(before)-1], after[len(after)-1]) {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	switch attrs := f.Attrs(saved.Instr); {
	case len(before) > 0 && slices.EqualFunc(before, after, isEqualExceptLiveness):
		d.add(livenessTopic, name, ": ", d.describeOperandChange(before, after))
	case len(before) > 0 && len(after) > 0:
		d.add(changedTopic, name, ": ", d.describeOperandChange(before, after))
	case len(before) > 0:
		d.add(changedTopic, name, ": ", d.formatOperands(before), " removed")
	case len(after) > 0:
		d.add(changedTopic, name, ": ", d.formatOperands(after), " added")
	case attrs.Flags&^saved.attrs.Flags&mir.BundledPred != 0:
		d.add(changedTopic, name, " bundled")
	case saved.attrs.Flags&^attrs.Flags&mir.BundledPred != 0:
		d.add(changedTopic, name, " unbundled")
	case attrs.Flags != saved.attrs.Flags:
		d.add(changedTopic, name, ": flags changed")
	case attrs.MemOperands != saved.attrs.MemOperands:
		d.add(changedTopic, name, ": memory operands changed")
	case attrs.DebugLoc != saved.attrs.DebugLoc:
		d.add(changedTopic, name, ": debug location changed")
	case attrs.Annotations != saved.attrs.Annotations:
		d.add(changedTopic, name, ": annotations changed")
	}
}

func isEqualExceptLiveness(a, b mir.Operand) bool {
	const flags = mir.Killed | mir.Dead | mir.Undef
	return a.Without(flags) == b.Without(flags)
}

func (d *describer) describeOperandChange(before, after []mir.Operand) string {
	if len(before) == len(after) {
		var old, current []mir.Operand
		for n := range before {
			if before[n] != after[n] {
				old, current = append(old, before[n]), append(current, after[n])
			}
		}
		before, after = old, current
	}
	if len(before) > 1 && slices.EqualFunc(before, after, isEqualExceptLiveness) {
		return "liveness flags of " + d.formatOperands(after) + " changed"
	}
	old, current := d.formatOperands(before), d.formatOperands(after)
	if old == current {
		return old + " changed"
	}
	return old + " changed to " + current
}

// formatOperands lists a few short operands, and counts any others.
func (d *describer) formatOperands(operands []mir.Operand) string {
	const maxOperandCount, maxLen = 2, 32
	var texts []string
	for _, o := range operands[:min(len(operands), maxOperandCount)] {
		texts = append(texts, d.f.FormatOperand(o))
	}
	if list := strings.Join(texts, ", "); len(operands) <= maxOperandCount && len(list) <= maxLen {
		return list
	}
	return format.Count(len(operands), "operand")
}

func (d *describer) describeRegs() {
	formatInfo := func(info mir.RegInfo) string {
		if info.Type == 0 {
			return d.f.FormatRegClassOrBank(info)
		}
		return d.f.FormatRegClassOrBank(info) + "(" + d.f.Text(info.Type) + ")"
	}
	for _, saved := range d.regs {
		if current := d.f.RegInfo(saved.reg); current != saved.RegInfo {
			d.add(regInfoTopic, d.f.RegName(saved.reg), " changed from ", formatInfo(saved.RegInfo), " to ", formatInfo(current))
		}
	}
}

func (d *describer) describeBlocks() {
	for _, saved := range d.blocks {
		current, name := d.f.Block(saved.id), saved.Number.String()
		switch exists := d.f.HasBlock(saved.id); {
		case !saved.existed && exists:
			d.add(blockInsertedTopic, current.Number.String(), " inserted")
		case saved.existed && !exists:
			d.add(blockErasedTopic, name, " erased")
		case exists:
			d.describeBlockChange(&saved)
		}
	}
}

func (d *describer) describeBlockChange(saved *savedBlock) {
	current, name := d.f.Block(saved.id), saved.Number.String()
	if previous := d.f.PrevBlock(saved.id); saved.isMoved && previous == mir.NoBlock {
		d.add(blockMovedTopic, name, " moved to the start")
	} else if saved.isMoved {
		d.add(blockMovedTopic, name, " moved after ", d.f.BlockName(previous))
	}
	if current.Number != saved.Number {
		d.add(renumberedTopic, name, " renumbered to ", current.Number.String())
	}
	var parts []string
	if current.Label != saved.Label {
		parts = append(parts, "label")
	}
	if !slices.EqualFunc(current.Succs, saved.Succs, func(a, b mir.Edge) bool { return a.To == b.To }) {
		parts = append(parts, "successors")
	} else if !slices.Equal(current.Succs, saved.Succs) {
		parts = append(parts, "branch probabilities")
	}
	if !slices.Equal(current.LiveIns, saved.LiveIns) {
		parts = append(parts, "live-ins")
	}
	if len(parts) > 0 {
		d.add(blockChangedTopic, strings.Join(parts, " and "), " of ", name, " changed")
	}
}

// describeHeader adds a clause for each property that changed, and for each other line of the function's header.
func (d *describer) describeHeader() {
	before, after := d.header, d.f.DumpHeader()
	if before == after {
		return
	}
	oldProperties, properties := mir.ListDumpProperties(before), mir.ListDumpProperties(after)
	for _, name := range listMissing(properties, oldProperties) {
		d.add(headerTopic, "property ", name, " set")
	}
	for _, name := range listMissing(oldProperties, properties) {
		d.add(headerTopic, "property ", name, " cleared")
	}
	oldLines, lines := listHeaderLines(before), listHeaderLines(after)
	keys := map[string]bool{}
	for _, line := range listMissing(lines, oldLines) {
		key, value, _ := strings.Cut(line, ": ")
		keys[key] = true
		d.add(headerTopic, key, " is now ", value)
	}
	for _, line := range listMissing(oldLines, lines) {
		if key, _, _ := strings.Cut(line, ": "); !keys[key] {
			d.add(headerTopic, key, " removed")
		}
	}
	if len(d.clauses[headerTopic]) == 0 {
		d.add(headerTopic, "function header changed")
	}
}

// listHeaderLines returns the lines of header after the first that have the form "key: value".
func listHeaderLines(header string) (lines []string) {
	_, header, _ = strings.Cut(header, "\n")
	for line := range strings.Lines(header) {
		line = strings.TrimSpace(line)
		if strings.Contains(line, ": ") {
			lines = append(lines, line)
		}
	}
	return lines
}

// listMissing returns the elements of list that other lacks.
func listMissing(list, other []string) []string {
	members := make(map[string]bool, len(other))
	for _, text := range other {
		members[text] = true
	}
	return slices.DeleteFunc(slices.Clone(list), func(text string) bool { return members[text] })
}
