package regbank

import (
	"fmt"

	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/pipeline"
)

// printUniformity is the print-machine-uniformity pass. It reports whether each virtual register definition and each
// terminator is divergent, and does not modify the function.
func printUniformity(r *pipeline.PassContext) {
	requireSSA(r, "uniformity analysis")
	analysis := r.AnalyzeUniformity(r.Subtarget.(*isa.Subtarget).MachineUniformity)
	fmt.Fprintf(r.Report, "MachineUniformityInfo for function: @%s\n", r.Name)
	if len(analysis.Order) == 0 {
		fmt.Fprintln(r.Report, "ALL VALUES UNIFORM")
		return
	}
	marks := map[bool]string{false: "             ", true: "  DIVERGENT: "}
	for _, b := range r.Layout() {
		fmt.Fprintf(r.Report, "\nBLOCK %s\nDEFINITIONS\n", r.BlockName(b))
		for i := range r.Instrs(b) {
			for _, o := range r.Operands(i) {
				if o.IsDef() && o.Reg().IsVirtual() {
					fmt.Fprintf(r.Report, "%s%s: %s\n", marks[analysis.IsDivergent(o.Reg())], r.RegName(o.Reg()), r.InstrText(i))
				}
			}
		}
		fmt.Fprintln(r.Report, "TERMINATORS")
		for i := r.FirstTerminator(b); i != mir.NoInstr; i = r.NextInstr(i) {
			fmt.Fprintf(r.Report, "%s%s\n", marks[analysis.HasDivergentTerminator(b)], r.InstrText(i))
		}
		fmt.Fprintln(r.Report, "END BLOCK")
	}
}
