package archive

// The records of a function's steps.

import "mirstep/pipeline/logs"

// A stepRecord is a logs.Step as it is stored. Its state before the pass is the state after the previous step.
type stepRecord struct {
	// pass is nil for a first state that no pass produced.
	pass                          *logs.Pass
	occurrence                    int
	isRepeated, lacksDump, hasGap bool
	mergedPasses                  []*logs.Pass
	// after is nil if the state is that of the previous step. isMachineCode is the syntax of after.
	after         *text
	isMachineCode bool
}

func (c *coder) codeSteps(steps *[]stepRecord, passes *table[logs.Pass]) {
	var unset logs.Pass
	codePass := func(pass **logs.Pass) {
		if c.isReading {
			*pass = c.codeReference(&unset, passes, "the number of a pass")
		} else {
			c.codeReference(*pass, passes, "the number of a pass")
		}
	}
	c.codeList(steps, func(s *stepRecord) {
		hasPass := s.pass != nil
		c.codeFlags(&hasPass, &s.isRepeated, &s.lacksDump, &s.hasGap, &s.isMachineCode)
		if hasPass {
			codePass(&s.pass)
		}
		c.codeNumber(&s.occurrence, "the number of a run")
		c.codeList(&s.mergedPasses, codePass)
		c.codeOptional(&s.after, c.codeText)
		isFirst := s == &(*steps)[0]
		c.require(!isFirst || s.after != nil, "the first step has no dump")
		c.require(isFirst || hasPass, "a step after the first has no pass")
		c.require(!s.lacksDump || s.after == nil, "a step both has and lacks a dump")
	})
}
