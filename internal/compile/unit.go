package compile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/weft-gpu/weft/internal/emit"
	"github.com/weft-gpu/weft/internal/program"
	"github.com/weft-gpu/weft/internal/record"
	"github.com/weft-gpu/weft/internal/toolkit"
)

// Unit is one variant as NVVM IR.
type Unit struct {
	emit.Output
	Table record.Table

	front *Front
}

func flag(name string, on bool) string {
	if on {
		return name + "=1"
	}
	return name + "=0"
}

// arithmeticFlags go to libNVVM, and under link-time optimisation to the linker too, or it would undo them.
func (u *Unit) arithmeticFlags() []string {
	job := u.front.job
	return []string{flag("-fma", job.FMA), flag("-ftz", job.FastMath), flag("-prec-div", !job.FastMath), flag("-prec-sqrt", !job.FastMath)}
}

func (u *Unit) nvvmFlags(arch string) []string {
	flags := append(u.arithmeticFlags(), "-arch="+strings.Replace(arch, "sm_", "compute_", 1))
	if u.front.job.Debug {
		flags = append(flags, "-g")
	}
	if !u.front.job.Optimize {
		flags = append(flags, "-opt=0")
	}
	return flags
}

func (u *Unit) linkFlags(arch string) []string {
	flags, job := []string{"-arch=" + arch, "-verbose"}, u.front.job
	switch {
	case job.Debug:
		flags = append(flags, "-g")
	case job.LineInfo:
		flags = append(flags, "-lineinfo")
	}
	if !job.Optimize {
		flags = append(flags, "-O0")
	}
	if job.MaxRegisters > 0 {
		flags = append(flags, fmt.Sprint("-maxrregcount=", job.MaxRegisters))
	}
	return flags
}

// PTX compiles for an architecture such as sm_90.
func (u *Unit) PTX(arch string) (string, error) {
	kit, err := toolkit.Find()
	if err != nil {
		return "", err
	}
	ptx, err := kit.CompileIR(u.For(arch), u.nvvmFlags(arch))
	if err != nil && strings.Contains(err.Error(), "unsupported option") {
		return "", fmt.Errorf("the CUDA toolkit at %s cannot compile for %s: %w", kit.Root, arch, err)
	}
	return string(bytes.TrimRight(ptx, "\x00")), err
}

// Linked is a kernel as machine code.
type Linked struct {
	program.Binary
	Resources Resources
}

// Link compiles and assembles a kernel for an architecture.
func (u *Unit) Link(arch string) (*Linked, error) {
	if !u.front.IsKernel {
		return nil, errors.New("it is a device function, which has no machine code of its own; inspect a kernel that calls it")
	}
	ptx, err := u.PTX(arch)
	if err != nil {
		return nil, err
	}
	kit, err := toolkit.Find()
	if err != nil {
		return nil, err
	}
	image, log, err := kit.Link([]toolkit.Input{{Kind: toolkit.PTX, Name: u.Entry + ".ptx", Data: []byte(ptx)}}, u.linkFlags(arch))
	if err != nil {
		return nil, err
	}
	return &Linked{program.Binary{Entry: u.Entry, Image: image, Table: u.Table}, readResources(log)}, nil
}
