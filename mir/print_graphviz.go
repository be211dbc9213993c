package mir

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
)

// WriteGraphviz writes the CFG of f in DOT format, with the instructions in its nodes.
func WriteGraphviz(f *Function, to io.Writer) error {
	// In a label, \l ends a left-aligned line.
	escape := func(text string) string {
		quoted := strconv.Quote(text)
		return quoted[1:len(quoted)-1] + `\l`
	}
	out := bufio.NewWriter(to)
	fmt.Fprintf(out, "digraph %q {\n  node [shape=box, fontname=monospace];\n", f.Name)
	for _, b := range f.Layout() {
		fmt.Fprintf(out, "  %q [label=\"%s", f.BlockName(b), escape(f.BlockName(b)+f.BlockLabel(b)+":"))
		for i := range f.Instrs(b) {
			fmt.Fprint(out, escape("  "+f.InstrText(i)))
		}
		fmt.Fprint(out, "\"];\n")
		for n, edge := range f.blocks[b].Succs {
			fmt.Fprintf(out, "  %q -> %q [label=%q];\n", f.BlockName(b), f.BlockName(edge.To), EdgeLabel(f, b, n))
		}
	}
	fmt.Fprint(out, "}\n")
	return out.Flush()
}
