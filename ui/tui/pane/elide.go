package pane

// Shortening a highlighted instruction so that its changed operands stay visible.

import (
	"slices"
	"strings"

	"mirstep/ui/style"
)

// isEmphasized reports whether span is a changed token or a search match.
func isEmphasized(span style.Span) bool { return span.Style.Background != style.NoBackground }

// elideSecondaryOperands replaces the debug location and then the implicit operands of line, from last to first, by an
// ellipsis until line fits in width cells. It keeps those that are emphasized or contain the selected register.
// If that saves no row, it returns line unchanged.
func elideSecondaryOperands(line style.Line, width int) style.Line {
	const ellipsis = "\u00a0…" // the no-break space keeps it from wrapping alone
	overflow := line.Width() - width
	if overflow <= 0 || width <= 0 {
		return line
	}
	isElided := make([]bool, len(line))
	for _, operand := range slices.Backward(findSecondaryOperands(line)) {
		spans := line[operand.start:operand.end]
		if overflow <= 0 || slices.ContainsFunc(spans, func(span style.Span) bool { return isEmphasized(span) || span.Style.Underline }) {
			continue
		}
		overflow -= spans.Width()
		if operand.end == len(line) || !isElided[operand.end] { // adjacent operands share one ellipsis
			overflow += style.Text(style.Dim, ellipsis).Width()
		}
		for i := operand.start; i < operand.end; i++ {
			isElided[i] = true
		}
	}
	var result style.Line
	for i, span := range line {
		if !isElided[i] {
			result = append(result, span)
		} else if i == 0 || !isElided[i-1] {
			result = result.Add(style.Dim, ellipsis)
		}
	}
	if (result.Width()-1)/width == (line.Width()-1)/width {
		return line
	}
	return result
}

// A spanRange is the half-open range [start, end) of the spans of a line.
type spanRange struct{ start, end int }

// findSecondaryOperands returns the implicit operands and the debug location of an instruction, in order, each with the
// separator before it. line must have one span per token.
func findSecondaryOperands(line style.Line) (operands []spanRange) {
	text := func(index int) string { return strings.TrimSpace(line[index].Text) }
	hasDebugLocation := false
	for index := 1; index < len(line); index++ {
		keyword, _, _ := strings.Cut(strings.TrimLeft(text(index), ", "), " ") // a token may include its separator
		switch {
		case keyword == "debug-location" || keyword == "!dbg":
			hasDebugLocation = true
		case keyword == "implicit" || keyword == "implicit-def":
		case hasDebugLocation && keyword == ";": // a dump repeats the location as a comment
		default:
			continue
		}
		operand := spanRange{index, index + 1}
		for operand.start > 0 && strings.Trim(text(operand.start-1), ",") == "" {
			operand.start--
		}
		for operand.end < len(line) && !endsOperand(text(operand.end)) {
			operand.end++
		}
		for text(operand.end-1) == "" {
			operand.end--
		}
		operands, index = append(operands, operand), operand.end-1
	}
	return operands
}

// endsOperand reports whether token is a separator, or starts the memory operands, a comment or a bundle.
func endsOperand(token string) bool {
	return strings.IndexAny(token, ",;{") == 0 || strings.HasPrefix(token, "::")
}

// wrapAroundChanges wraps line into at most maxRows rows of width cells. If it is too long for that, only its start and
// the spans around each change are kept.
func wrapAroundChanges(line style.Line, width, maxRows int) []style.Line {
	const indent = 4
	// Indentation and word breaks leave up to a quarter of the cells unused.
	if line.Width() > width*maxRows*3/4 {
		line = elideUnchanged(line, width*maxRows)
	}
	return line.WrapWithin(width, indent, maxRows)
}

// elideUnchanged keeps the first spans of line and those near an emphasized span, up to about maxWidth cells.
func elideUnchanged(line style.Line, maxWidth int) style.Line {
	const leadingSpans, contextSpans = 8, 3
	if !slices.ContainsFunc(line, isEmphasized) {
		return line.Truncate(maxWidth)
	}
	var result style.Line
	isSkipping := false
	for i := 0; i < len(line) && maxWidth > 0; i++ {
		switch {
		case i < leadingSpans || slices.ContainsFunc(line[i-contextSpans:min(i+contextSpans+1, len(line))], isEmphasized):
			result, isSkipping = append(result, line[i]), false
			maxWidth -= len(line[i].Text)
		case !isSkipping:
			result, isSkipping = result.Add(style.Dim, " … "), true
		}
	}
	return result
}
