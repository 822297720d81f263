package lower

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// A GPU does not put the message of a panic together. It records where the panic happened, and any values that the
// message needs, and the host formats those. There are three forms:
//
//	panic("text")                  record "text"; unwind
//	panic(fmt.Sprintf("%d", n))    record; call RecordValues("%d", n); unwind
//	panic(x)                       record; dispatch on the type of x, which calls RecordValues(x); unwind
//
// In the last two, the record holds the source text of the argument. That is the message if no values get to the
// host, because they are too large or a GPU cannot compute them.

// unknownPanicText stands for the argument of a panic whose source text is not known.
const unknownPanicText = "panic"

// rangeFuncTexts gives the runtime's words for the panics that go/ssa puts in loops over functions.
var rangeFuncTexts = map[string]string{
	"yield function called after range loop exit": "range function continued iteration " +
		"after function for loop body returned false",
	"iterator call did not preserve panic": "range function recovered a loop body panic and did not resume panicking",
}

// panic lowers a call of panic, and ends the current block.
func (f *function) panic(instr *ssa.Panic) {
	text, isConstant := constantMessage(instr)
	if !isConstant {
		f.panicWith(f.value(instr.X), f.sourceOf(instr))
		return
	}
	message := ir.NewMessage(text)
	message.IsValue = !f.inRuntime()

	// Only those that go/ssa has made up have no position.
	if worded, ok := rangeFuncTexts[text]; ok && !instr.Pos().IsValid() {
		message = ir.NewMessage(worded)
		f.at(f.fn.Pos())
	}
	f.Record(message)
	f.unwind(message.Text)
}

// constantMessage reports whether the argument of a panic is a constant of type string, and returns it. As panic takes
// an interface, even that comes wrapped in a MakeInterface.
func constantMessage(instr *ssa.Panic) (string, bool) {
	boxed, ok := instr.X.(*ssa.MakeInterface)
	if !ok {
		return "", false
	}
	c, ok := boxed.X.(*ssa.Const)
	if !ok || !types.Identical(types.Default(c.Type()), stringType) {
		return "", false
	}
	return constant.StringVal(c.Value), true
}

// panicText panics with a fixed message, and ends the current block.
func (f *function) panicText(text string) {
	f.Record(ir.NewMessage(text))
	f.unwind(text)
}

// unwind ends the current block with a panic that has been recorded. If code on the way here cannot run on a GPU, it
// will panic with text instead; see doomed.go.
func (f *function) unwind(text string) {
	f.panicTexts[f.Block] = text
	f.End(ir.Unwind, nil)
}

// sourceOf returns the argument of a panic as it is written.
func (f *function) sourceOf(instr *ssa.Panic) string {
	text := unknownPanicText
	pos := instr.Pos() // of the opening parenthesis
	ast.Inspect(f.fn.Syntax(), func(n ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && call.Lparen == pos {
			text = types.ExprString(call.Args[0])
		}
		return n != nil && n.Pos() <= pos && pos < n.End()
	})
	return text
}

// panicWith panics with the interface x, and ends the current block. Text is the message if x does not get to the host.
func (f *function) panicWith(x value, text string) {
	f.checkThat(f.isNotZero(x.key()), nilPanicText)
	message := ir.Message{Message: record.Message{Text: text, Format: record.Print}}
	f.ifCatchable(func() { f.raiseValue(x, message) })
	f.Record(&message)
	f.ask(f.panicQuery(), x.key(), x.data())
	f.unwind(text)
}

// panicQuery returns the dispatch that takes the data of an interface, and adds its value to the panic just recorded.
func (l *lowerer) panicQuery() *query {
	target := func(t types.Type) *ir.Func {
		return l.helper("panic."+typeName(t), []types.Type{rawPointer}, nil, func(f *function, args []value) value {
			// The record already names the caller. A panic that leaves a call adds the caller again.
			f.Inlining = ir.InlineAlways
			f.recordPanicValue(t, args[0].scalar())

			// Unwinding here puts this code on the way to a panic. So if t has an Error method that a GPU cannot
			// run, only the message is lost, and the kernel is not refused.
			f.End(ir.Unwind, nil)
			return nil
		})
	}
	return l.query("panic", anyType, []types.Type{rawPointer}, nil, func(q *query) { q.forType = target })
}

// recordPanicValue records the t in an interface as the value of a panic.
//
// The host formats it, and calls its Error method if it has one. But the host cannot follow the device's pointers. So
// for an error that holds some, the method runs on the device, and its result is recorded.
func (f *function) recordPanicValue(t types.Type, data *ir.Value) {
	v := interfaceValue(f.Int64(f.typeKey(t)), data)
	if implements(t, errorType) && f.layout(t).pointers && !isString(t) {
		text := f.errorText(t, f.unbox(t, data))
		if runtimeErrorName(t) != "" {
			text = f.callRuntime("WithoutPrefix", text...)
		}
		v = f.makeInterface(stringType, text)
	}
	f.callRuntime("RecordValues", f.printedList(v)...)
}

// messageFormats holds the functions of package fmt whose work the host can do if their result is only panicked with.
var messageFormats = map[string]record.Format{
	"fmt.Sprintf":  record.Printf,
	"fmt.Errorf":   record.Printf,
	"fmt.Sprint":   record.Print,
	"fmt.Sprintln": record.Println,
}

// formattedPanicOf recognises the inner call of panic(fmt.Sprintf(...)) and its kin. It returns how the host is to
// format the arguments, and the panic. That is nil for any other call.
func formattedPanicOf(instr *ssa.Call) (record.Format, *ssa.Panic) {
	callee := instr.Call.StaticCallee()
	if callee == nil {
		return record.NoFormat, nil
	}
	format, ok := messageFormats[qualifiedName(callee)]
	if !ok {
		return record.NoFormat, nil
	}
	return format, panicOnlyWith(instr)
}

// panicOnlyWith returns the panic whose argument is the result of instr. It returns nil if there is none, or if
// panicking at once in place of the call would leave anything out.
func panicOnlyWith(instr *ssa.Call) *ssa.Panic {
	// The result must be converted to an interface, as panic takes one.
	boxed, ok := soleUser(instr, instr.Block()).(ssa.Value)
	if !ok || !types.IsInterface(boxed.Type()) {
		return nil
	}
	if _, isCall := boxed.(*ssa.Call); isCall {
		return nil
	}

	raise, ok := soleUser(boxed, instr.Block()).(*ssa.Panic)
	if !ok || slices.ContainsFunc(instructionsAfter(instr), hasEffect) {
		return nil
	}
	return raise
}

// soleUser returns the instruction that uses v, if there is just one and it is in b. Otherwise it returns nil.
func soleUser(v ssa.Value, b *ssa.BasicBlock) ssa.Instruction {
	if all := users(v); len(all) == 1 && all[0].Block() == b {
		return all[0]
	}
	return nil
}

// hasEffect reports whether instr is a store or a call.
func hasEffect(instr ssa.Instruction) bool {
	switch instr.(type) {
	case *ssa.Store, ssa.CallInstruction:
		return true
	}
	return false
}

// panicWithFormat lowers a call that [formattedPanicOf] has recognised, together with its panic.
func (f *function) panicWithFormat(instr *ssa.Call, format record.Format, raise *ssa.Panic) {
	site := &instr.Call
	f.ifCatchable(func() { // recover needs the real value
		x := f.call(site, f.callOperands(site))
		if !types.IsInterface(instr.Type()) {
			x = f.makeInterface(instr.Type(), x)
		}
		f.at(raise.Pos())
		f.raiseValue(x, ir.Message{Message: record.Message{Text: f.sourceOf(raise), Format: record.Print}})
	})
	f.at(instr.Pos())
	values := f.printedValues(&call{fn: site.StaticCallee(), args: f.callOperands(site), site: site})
	f.at(raise.Pos())
	f.panicFormatted(ir.Message{Message: record.Message{Text: f.sourceOf(raise), Format: format}}, values)
}

// panicFormatted panics with values for the host to format, which come from [function.printedValues], and ends the
// current block. The Text of the message serves if the values are too large.
func (f *function) panicFormatted(message ir.Message, values value) {
	f.Record(&message)
	f.callRuntime("RecordValues", values...)
	f.unwind(message.Text)
}

// linknamedErrors holds the messages of the errors that math/bits borrows from the runtime with go:linkname.
var linknamedErrors = map[string]string{
	"math/bits.divideError":   divideText,
	"math/bits.overflowError": overflowText,
}

// linknamedError reports whether address is that of such an error, and returns its message. The variable has no value
// in its source. But it is read only to panic with it, so reading it can be that panic.
func linknamedError(address ssa.Value) (string, bool) {
	g, ok := address.(*ssa.Global)
	if !ok {
		return "", false
	}
	text, ok := linknamedErrors[g.String()]
	return text, ok
}
