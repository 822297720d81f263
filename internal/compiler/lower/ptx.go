package lower

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// ptxBody builds a function from its //weft:ptx lines, as one intrinsic. In those lines, $name is a parameter or a
// named result, and $0 the first result. The intrinsic knows its scalars only by number, results first. So
//
//	//weft:ptx ld.v2.f32 $pair, [$p];
//	func loadPair(p *[2]float32) (pair [2]float32)
//
// gets the text "{ ld.v2.f32 {$0, $1}, [$2]; }". The outer braces give a scope to the registers that it declares.
func (f *function) ptxBody(lines []directive, args []value) {
	params := ptxParams(f.fn.Signature)
	results := slices.Collect(f.fn.Signature.Results().Variables())
	for _, v := range slices.Concat(params, results) {
		if !f.fitsPTX(v.Type()) {
			advice := fmt.Sprintf("use numbers, booleans, pointers, and arrays and structs of up to %d numbers",
				maxLeaves)
			f.refuseDirective(lines[0], advice, "inline PTX cannot take or give a %s", typeName(v.Type()))
			return
		}
	}

	updated, ok := f.updatedByPTX(lines, params, args)
	if !ok {
		return
	}
	f.at(lines[0].pos)

	template := ptxTemplate{names: map[string]string{}}
	var before value // what the updated variables hold
	var resultTypes []ir.Type
	for _, each := range updated {
		template.addUpdated(each.param.Name(), each.types())
		before = append(before, f.loadUpdated(each)...)
		resultTypes = append(resultTypes, each.types()...)
	}
	for i, result := range results {
		template.addResult(i, result.Name(), f.scalars(f.results[i]))
	}
	var operands value
	for i, param := range params {
		if slices.ContainsFunc(updated, func(u ptxVariable) bool { return u.param == param }) {
			continue // without its address as an operand, a local variable can live in registers
		}
		template.addParam(param.Name(), ir.TypesOf(args[i]))
		for _, x := range args[i] {
			operands = append(operands, f.toOperand(x, param.Type(), inRegister(x.Type)))
		}
	}
	for _, line := range lines {
		if unknown, ok := template.addLine(line.text); !ok {
			f.refuseDirective(line,
				"write an instruction, with $name for a parameter or result, and $0 for the first result",
				"this inline PTX is empty or has an unknown operand %v", unknown)
			return
		}
	}

	resultTypes = append(resultTypes, f.scalars(f.fn.Signature.Results())...)
	in := f.ptxIntrinsic(lines[0], template.text(), ir.TypesOf(operands), resultTypes)
	for _, x := range before {
		in.Operands = append(in.Operands, ir.Operand{Type: x.Type, ReadWrite: true})
	}
	returned := f.Intrinsic(in, slices.Concat(operands, before)...)
	for i, t := range resultTypes {
		returned[i] = f.fromResult(returned[i], t)
	}
	for _, each := range updated {
		returned = f.storeUpdated(each, returned)
	}
	f.Return(returned...)
}

// ptxParams returns the receiver, if there is one, and the parameters.
func ptxParams(sig *types.Signature) []*types.Var {
	params := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		return slices.Insert(params, 0, sig.Recv())
	}
	return params
}

// fitsPTX reports whether inline PTX can take or give a value of type t.
func (f *function) fitsPTX(t types.Type) bool {
	if _, isPointer := t.Underlying().(*types.Pointer); isPointer || isThread(t) {
		return true
	}
	return notPlain(t) == nil && !f.layout(t).indirect
}

// ptxIntrinsic describes the function's inline PTX, which starts at the given line.
func (f *function) ptxIntrinsic(first directive, text string, operands, results []ir.Type) *ir.Intrinsic {
	in := &ir.Intrinsic{
		Name:     f.Origin.Name,
		Operands: ir.OperandsOf(operands...),
		Effect:   ir.Cooperate, // it may do anything, unless the user promises less
		PTX:      text,
	}
	for _, t := range results {
		in.Results = append(in.Results, inRegister(t))
	}
	if f.directives(f.fn, "pure") != nil {
		in.Effect = ir.Pure
	}
	if !f.Origin.Hidden { // if the assembler fails, only a user's PTX is to be blamed
		in.Pos = f.prog.Fset.Position(first.pos)
	}
	return in
}

// inRegister returns the type in which a scalar enters or leaves inline PTX. Booleans and bytes are widened.
func inRegister(t ir.Type) ir.Type {
	if t == ir.Bool || t == ir.I8 {
		return ir.I32
	}
	return t
}

// ptxTemplate builds the text of an intrinsic from //weft:ptx lines. It must get the updated variables first, then
// the results, the parameters and the lines.
type ptxTemplate struct {
	names   map[string]string // what takes the place of each $name
	scalars int               // how many have a number so far
	lines   []string

	// The user's PTX sees a boolean as a predicate. This code converts it from and to its 32 bits.
	prologue, epilogue string
}

// addUpdated numbers the scalars of what a parameter points to.
func (p *ptxTemplate) addUpdated(name string, scalars []ir.Type) {
	p.names["$*"+name] = p.number(scalars, func(predicate, register string) {
		p.readPredicate(predicate, register)
		p.writePredicate(predicate, register)
	})
}

// addResult numbers the scalars of result i. Its name may be empty.
func (p *ptxTemplate) addResult(i int, name string, scalars []ir.Type) {
	text := p.number(scalars, p.writePredicate)
	p.names[fmt.Sprint("$", i)] = text
	p.names["$"+name] = text
}

// addParam numbers the scalars of a parameter.
func (p *ptxTemplate) addParam(name string, scalars []ir.Type) {
	p.names["$"+name] = p.number(scalars, p.readPredicate)
}

func (p *ptxTemplate) readPredicate(predicate, register string) {
	p.prologue += fmt.Sprintf("setp.ne.u32 %s, %s, 0; ", predicate, register)
}

func (p *ptxTemplate) writePredicate(predicate, register string) {
	p.epilogue += fmt.Sprintf(" selp.u32 %s, 1, 0, %s;", register, predicate)
}

// number gives the next numbers to the scalars of one value, and returns how PTX writes that value: several scalars
// make a vector. For each boolean it declares a predicate, and calls convert to link that to the numbered register.
func (p *ptxTemplate) number(scalars []ir.Type, convert func(predicate, register string)) string {
	var parts []string
	for _, t := range scalars {
		part := fmt.Sprint("$", p.scalars)
		if t == ir.Bool {
			predicate := fmt.Sprint("weft_p", p.scalars)
			p.prologue += ".reg .pred " + predicate + "; "
			convert(predicate, part)
			part = predicate
		}
		parts = append(parts, part)
		p.scalars++
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

var ptxOperand = regexp.MustCompile(`\$\*?[\pL\d_]*`)

// addLine adds the text of one directive. It fails if that is empty, or has operands that name nothing, which it
// returns.
func (p *ptxTemplate) addLine(text string) (unknown []string, ok bool) {
	code, _, _ := strings.Cut(text, "//") // the lines are joined into one, so a comment would hide the rest
	for _, name := range ptxOperand.FindAllString(code, -1) {
		if name == "$" || p.names[name] == "" { // a bare $ would find whatever has no name
			unknown = append(unknown, name)
		}
	}
	if code == "" || len(unknown) > 0 {
		return unknown, false
	}
	numbered := ptxOperand.ReplaceAllStringFunc(code, func(name string) string { return p.names[name] })
	p.lines = append(p.lines, numbered)
	return nil, true
}

// text returns the finished PTX.
func (p *ptxTemplate) text() string {
	return "{ " + p.prologue + strings.Join(p.lines, " ") + p.epilogue + " }"
}
