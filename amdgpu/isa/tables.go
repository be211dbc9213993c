// Package isa describes the AMDGPU target: its generated tables, its subtargets, the legality rules for operands, and the target
// hooks of the shared passes and analyses. It corresponds to LLVM's GCNSubtarget, SIRegisterInfo and SIInstrInfo, except for
// moveToVALU and legalizeOperands, which are in package sgprcopies.
package isa

import (
	_ "embed"
	"sync"

	"mirstep/mir/target"
)

//go:generate ../../mir/tablegen/generate.sh amdgpu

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
	//go:embed tables/modes.tsv
	modeTable target.Table
	//go:embed tables/equivalents.tsv
	equivalentTable target.Table
	//go:embed tables/relatives.tsv
	relativeTable target.Table
	//go:embed tables/encodable.tsv
	encodableTable target.Table
	//go:embed tables/operandtypes.tsv
	operandTypeTable target.Table
	//go:embed tables/intrinsics.tsv
	intrinsicTable target.Table
)

// registerInfo holds the tables of one mode: a group of CPUs and wavefront sizes that have the same register classes.
type registerInfo struct {
	*target.Target
	classInfos target.LazyTable[regClassInfo]
}

var registerInfoCache struct {
	sync.Mutex
	byMode map[int]*registerInfo
}

func registerInfoForMode(mode int) *registerInfo {
	registerInfoCache.Lock()
	defer registerInfoCache.Unlock()
	if registerInfoCache.byMode[mode] == nil {
		tables := target.New(target.Tables{Opcodes: opcodeTable, Shapes: shapeTable, Registers: registerTable, SubRegs: subRegTable,
			Classes: classTable, ClassParts: classPartTable, ClassSets: classSetTable, Banks: bankTable}, mode)
		if registerInfoCache.byMode == nil {
			registerInfoCache.byMode = map[int]*registerInfo{}
		}
		registerInfoCache.byMode[mode] = &registerInfo{tables, target.NewLazyTable(classTable.IDLimit(), func(id int) regClassInfo { return decodeRegClassInfo(tables, id, mode) })}
	}
	return registerInfoCache.byMode[mode]
}
