package compilation

// A dump that was cut out of a log, or the output of -print-before for one pass, shows no pass. It is opened as MIR.

import (
	"slices"

	"mirstep/mir/dump"
	"mirstep/pipeline/loader"
)

// HasOnlySingleDumps reports whether c is a log with one dump of each function, in machine code of a target with a description.
// It waits for the end of the log, or for a second dump.
func (c *Compilation) HasOnlySingleDumps() bool {
	saved, isSaved := c.recording.(*savedLog)
	if !isSaved || saved.stopped.Load() || !saved.HasOneDumpPerFunction() || saved.Failure() != nil || saved.Err() != nil {
		return false
	}
	names := saved.Functions()
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return saved.Steps(name)[0].After.Syntax != dump.Machine }) {
		return false
	}
	head, err := saved.Steps(names[0])[0].After.ReadHead()
	target, _ := loader.DetectTarget(dump.Parse(head), c.targets)
	return err == nil && target != nil
}

// DescribeSingleDumps tells the user how to open a log for which HasOnlySingleDumps holds.
func (c *Compilation) DescribeSingleDumps() string {
	return c.ShortName() + " has one dump of each function, so it shows no pass: pass -mcpu to run a built-in pass on it"
}

func (c *Compilation) openSingleDumps() (*loader.Input, error) {
	set := loader.DumpSet{Name: c.Name + ", as MIR", States: map[string]*dump.CompilerState{}}
	for _, name := range c.Functions() {
		steps, _, _ := c.steps(name) // HasOnlySingleDumps saw no error
		listing, err := c.listings.parse(steps[0].After)
		if err != nil {
			return nil, err
		}
		set.Listings, set.States[name] = append(set.Listings, dump.NamedListing{Function: name, Listing: listing}), &dump.CompilerState{Dump: listing}
	}
	set.Target, set.Description = loader.DetectTarget(set.Listings[0].Listing, c.targets)
	return loader.OpenDumps(set, c.options, c.targets)
}
