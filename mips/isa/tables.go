package isa

import (
	_ "embed"
	"sync"

	"mirstep/mir/target"
)

//go:generate ../../mir/tablegen/generate.sh mips

var (
	//go:embed tables/opcodes.tsv
	opcodeTable target.Table
	//go:embed tables/shapes.tsv
	shapeTable target.Table
	//go:embed tables/registers.tsv
	registerTable target.Table
	//go:embed tables/subregs.tsv
	subRegTable target.Table
	//go:embed tables/classes.tsv
	classTable target.Table
	//go:embed tables/classparts.tsv
	classPartTable target.Table
	//go:embed tables/classsets.tsv
	classSetTable target.Table
	//go:embed tables/banks.tsv
	bankTable target.Table
	//go:embed tables/features.tsv
	featureTable target.Table
	//go:embed tables/cpus.tsv
	cpuTable target.Table
)

// targetsByMode holds the target descriptions for 32-bit and for 64-bit pointers.
var targetsByMode = [2]func() *target.Target{newLazyTarget(0), newLazyTarget(1)}

func newLazyTarget(mode int) func() *target.Target {
	return sync.OnceValue(func() *target.Target {
		return target.New(target.Tables{Opcodes: opcodeTable, Shapes: shapeTable, Registers: registerTable, SubRegs: subRegTable,
			Classes: classTable, ClassParts: classPartTable, ClassSets: classSetTable, Banks: bankTable}, mode)
	})
}
