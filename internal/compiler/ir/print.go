package ir

import (
	"fmt"
	"strconv"
	"strings"
)

// String returns the text of every function, for a dump.
func (m *Module) String() string {
	var out strings.Builder
	for _, f := range m.Funcs() {
		out.WriteString(f.String())
	}
	return out.String()
}

var exitNames = [...]string{
	Open: "open", Jump: "jump", Branch: "branch", Return: "return", Unwind: "unwind", Unreachable: "unreachable",
}

// String returns the text of the function, for a dump.
func (f *Func) String() string {
	params := make([]string, len(f.Params))
	for i, p := range f.Params {
		params[i] = fmt.Sprint(p, " ", p.Type, flag("by-value", p.ByValue))
	}
	var out strings.Builder
	fmt.Fprintf(&out, "func %s(%s) %v\n", f.Name, strings.Join(params, ", "), f.Results)
	for _, b := range f.Blocks {
		fmt.Fprintf(&out, "%v: from %v%s\n", b, b.Preds, b.marks())
		for _, v := range b.Values {
			fmt.Fprintf(&out, "\t%s\n", v.Instruction())
		}
		fmt.Fprintf(&out, "\t%s%s%s\n", exitNames[b.Exit], spaced(b.Args), spaced(b.Succs))
	}
	return out.String()
}

// spaced writes each item after a space.
func spaced[T fmt.Stringer](items []T) string {
	var out strings.Builder
	for _, item := range items {
		out.WriteString(" " + item.String())
	}
	return out.String()
}

// String returns the block's label.
func (b *Block) String() string { return fmt.Sprint("b", b.ID) }

func (b *Block) marks() string {
	return flag("cold", b.Cold) + number("unroll", int64(b.Unroll)) + flag("unrollall", b.UnrollAll)
}

// String returns how v is written as an operand.
func (v *Value) String() string {
	switch {
	case v.Op == OpConst && v.Type.IsFloat():
		return fmt.Sprint(FloatOf(v.Type, v.Bits))
	case v.Op == OpConst:
		return fmt.Sprint(v.Bits)
	case v.Op == OpGlobal:
		return "@" + v.Global().Name
	case v.Op == OpContext, v.Op == OpLaunchTag:
		return v.Op.String()
	}
	return fmt.Sprint("v", v.ID)
}

// Instruction returns the line that defines v.
func (v *Value) Instruction() string {
	text := fmt.Sprintf("%v = %v %v%s", v, v.Op, v.Type, spaced(v.Args))
	if about := describeAux(v.Aux); about != "" {
		text += " " + about
	}
	if v.Op == OpResult {
		text += fmt.Sprint(" #", v.Index)
	}
	if v.Hint != NoHint {
		text += " hint=" + v.Hint.String()
	}
	return text + number("scale", v.Scale) + number("align", v.Align) +
		flag("catches", v.Catches) + flag("nowrap", v.NoWrap) + flag("unchanging", v.Unchanging) +
		flag("may-leave", v.MayLeave) + flag("plain", v.PlainData) + number("cover", int64(v.Cover))
}

func describeAux(aux Aux) string {
	switch aux := aux.(type) {
	case *Func:
		return aux.Name
	case *Intrinsic:
		return aux.Name
	case *Slot:
		return fmt.Sprintf("%d bytes", aux.Size)
	case *Message:
		return strconv.Quote(aux.Text)
	case Atomic:
		return aux.Kind.String()
	case *TileOp:
		return aux.String()
	case Special:
		return aux.String()
	}
	return ""
}

// flag and number write a detail only if it is set.
func flag(name string, set bool) string {
	if !set {
		return ""
	}
	return " " + name
}

func number(name string, n int64) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" %s=%d", name, n)
}
