package compilation

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mirstep/mir/target"
)

// registersOverlap reports whether two registers of a dump overlap, like TargetRegisterInfo::regsOverlap.
// For registers that desc lacks, it compares their names.
func registersOverlap(a, b string, desc *target.Target) bool {
	if a == b || a[0] != '$' || b[0] != '$' {
		return a == b
	}
	if desc.HasTables() {
		if first, second := desc.PhysRegByName(a[1:]), desc.PhysRegByName(b[1:]); first != target.NoReg && second != target.NoReg {
			return desc.RegsOverlap(first, second)
		}
	}
	if a[len(a)-1] == 'l' && b[len(b)-1] == 'h' || a[len(a)-1] == 'h' && b[len(b)-1] == 'l' {
		return false // x86's $al and $ah
	}
	units := listRegisterUnits(a[1:])
	return slices.ContainsFunc(listRegisterUnits(b[1:]), func(unit string) bool { return slices.Contains(units, unit) })
}

// registerFamily matches the names that x86, AArch64 and RISC-V give to the widths of one register. One of its groups captures what they share.
var registerFamily = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[re]?([abcd])[xlh]|[re]?([sd]i|[bs]p)l?|(r\d+)[dwb]?|[xyz](mm\d+)|[wx](\d+))$`)
})

// listRegisterUnits returns a key for each register of a tuple such as x0_x1.
// A later part with another prefix than the first is a suffix, as in f10_d, and no register.
func listRegisterUnits(name string) (units []string) {
	prefix := name[:max(strings.IndexAny(name, "0123456789"), 0)]
	for part := range strings.SplitSeq(name, "_") {
		if match := registerFamily().FindStringSubmatch(part); match != nil {
			units = append(units, strings.Join(match[1:], "/"))
		} else if len(units) == 0 || prefix != "" && strings.HasPrefix(part, prefix) && strings.IndexAny(part, "0123456789") == len(prefix) {
			units = append(units, part)
		}
	}
	return units
}
