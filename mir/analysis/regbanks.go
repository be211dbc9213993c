package analysis

import (
	"mirstep/mir"
	"mirstep/mir/target"
)

// CountRegsByBank counts the virtual registers in use, by register bank.
// For a dump of machine code without virtual registers, it counts the physical ones. A dump of IR has none.
func CountRegsByBank(f *mir.Function) map[target.RegBank]int {
	virtualCounts, physicalCounts := map[target.RegBank]int{}, map[target.RegBank]int{}
	isDump := f.LinePrinter() != nil
	if isDump && f.LinePrinter().IsIR() {
		return virtualCounts
	}
	// Most registers are counted by class first, which needs no map lookup.
	countsByClass, hasVirtual := make([]int, f.Target.RegClassLimit()), false
	for index := range f.NumVirtRegs() {
		r := target.VirtualReg(index)
		switch class := f.RegClass(r); {
		case !f.HasRegOperands(r):
		case isDump && f.RegName(r)[0] == '$':
			physicalCounts[f.RegBank(r)]++
		case class != target.NoRegClass && class&target.UnknownBit == 0:
			countsByClass[class]++
			hasVirtual = true
		default:
			virtualCounts[f.RegBank(r)]++
			hasVirtual = true
		}
	}
	if !hasVirtual {
		return physicalCounts
	}
	for class, count := range countsByClass {
		if count > 0 {
			virtualCounts[f.Target.RegClassInfo(target.RegClass(class)).Bank] += count
		}
	}
	return virtualCounts
}
