package intrinsic

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// UseOlderForms replaces each intrinsic that an architecture lacks by its [ir.Intrinsic.Older], if it has one.
func UseOlderForms(m *ir.Module, arch string) {
	for _, f := range m.Funcs() {
		for v := range f.Values {
			for v.Op == ir.OpIntrinsic && v.Intrinsic().Older != nil && !Satisfies(arch, v.Intrinsic().Arch) {
				v.Aux = v.Intrinsic().Older
			}
		}
	}
}

// Check refuses each use of an intrinsic that an architecture such as sm_90 lacks, or whose immediate operand is not
// a constant.
//
// It must see the module as that is emitted: optimisation may make an operand constant, or remove the use. And
// nothing that it refuses may reach libNVVM, which can kill the process over an immediate that is not constant.
func Check(m *ir.Module, arch string) []ir.Problem {
	if problems := checkCluster(m.Entry, arch); problems != nil {
		return problems
	}
	problems := m.Problems(func(v *ir.Value) *ir.Refusal {
		if v.Op != ir.OpIntrinsic {
			return nil
		}
		row := v.Intrinsic()
		if !Satisfies(arch, row.Arch) {
			return refuseArch(row, arch)
		}
		for i, operand := range row.Operands {
			if operand.Immediate && !v.Args[i].IsConst() {
				return refuseVariable(row, i)
			}
		}
		return nil
	})

	// What a pass puts around the kernel is there for the sake of some call, and that tells the user more.
	isAdded := func(p ir.Problem) bool { return len(p.Chain) == 0 }
	if called := slices.DeleteFunc(slices.Clone(problems), isAdded); len(called) > 0 {
		return called
	}
	return problems
}

// checkCluster refuses a kernel with the option Cluster, if the architecture has no clusters.
func checkCluster(entry *ir.Func, arch string) []ir.Problem {
	if entry.Kernel == nil || entry.Kernel.Cluster == 0 || Satisfies(arch, ClusterBarrier.Arch) {
		return nil
	}
	option := &ir.Intrinsic{Name: "the option Cluster", Arch: ClusterBarrier.Arch}
	return []ir.Problem{{Pos: entry.Origin.Pos, Refusal: *refuseArch(option, arch)}}
}

func refuseArch(row *ir.Intrinsic, arch string) *ir.Refusal {
	needed := row.Arch
	switch parseArch(row.Arch).suffix {
	case "":
		needed += " or later"
	case familySuffix:
		needed += " or a later member of its family"
	}
	return &ir.Refusal{
		Reason: fmt.Sprintf("%s needs %s, and the code is compiled for %s", nameForUser(row), needed, arch),
		Advice: "use a GPU that has it, or a kernel that does without it",
	}
}

func refuseVariable(row *ir.Intrinsic, operand int) *ir.Refusal {
	return &ir.Refusal{
		Reason: fmt.Sprintf("operand %d of %s is a part of the instruction, so it must be a constant",
			operand+1, nameForUser(row)),
		Advice: "pass a constant; to choose at run time, write one call for each value",
	}
}

// nameForUser returns the name that the user has written, such as gpu.Sqrt, if the row has one.
func nameForUser(row *ir.Intrinsic) string {
	if len(row.Go) == 0 || strings.HasPrefix(row.Name, shownAs) {
		return row.Name
	}
	return path.Base(row.Go[0])
}

// architecture is a name such as sm_90a, taken apart.
type architecture struct {
	number int    // ten times the major version, plus the minor one
	suffix string // empty for code that all later GPUs can run too
}

const (
	chipSuffix   = "a" // with the features that only this very chip has
	familySuffix = "f" // with those that the later chips of the same major version share
)

func parseArch(name string) architecture {
	name = strings.TrimPrefix(name, "sm_")
	digits := strings.TrimRight(name, chipSuffix+familySuffix)
	number, _ := strconv.Atoi(digits) // a malformed name counts as older than all
	return architecture{number: number, suffix: name[len(digits):]}
}

// Satisfies reports whether code for the target may use what needs the least architecture, which may be empty.
func Satisfies(target, least string) bool {
	if least == "" {
		return true
	}
	have, need := parseArch(target), parseArch(least)
	switch need.suffix {
	case chipSuffix:
		return have == need
	case familySuffix:
		sameFamily := have.number/10 == need.number/10
		return sameFamily && have.number >= need.number && have.suffix != ""
	}
	return have.number >= need.number
}
