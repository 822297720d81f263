package ir

import "github.com/weft-gpu/weft/internal/abi/record"

// Message is what a check, a panic or a printed line says.
type Message struct {
	record.Message // the part that the host needs

	// Bounds marks the check of an index or a slice expression, which an option can turn off.
	Bounds bool
	// Unless, if it is set, refuses the kernel unless this check can be shown to pass.
	Unless *Refusal

	// IsValue says that the program itself panics with the text, so that recover gives a string and not an error.
	IsValue bool
	// Fatal marks a panic that cannot be recovered.
	Fatal bool
	// OwnFrame leaves the calls through which the place was inlined out of its stack; see [Func.Catchable].
	OwnFrame bool
}

// NewMessage returns a message that is a fixed text.
func NewMessage(text string) *Message { return &Message{Message: record.Message{Text: text}} }

// RoutePanics makes every panic that starts in blocks, or passes through them, carry on at handler instead of
// leaving the function. That is how deferred calls come to run. The handler must have no phis.
//
//	check ok "text"      →    branch ok passed failed
//	                          failed: record "text"; jump handler
//
//	v1 = call f          →    v1 = call f catches
//	                          branch (failed v1) handler returned
func RoutePanics(blocks []*Block, handler *Block) {
	for _, b := range blocks {
		if b.Exit == Unwind {
			At(b, b.Loc).Jump(handler)
		}
		b.Rewrite(func(at *Builder, v *Value) {
			switch {
			case v.Op == OpCheck:
				routeCheck(at, v, handler)
			case v.IsCall() && !v.Catches:
				routeCall(at, v, handler)
			default:
				at.Append(v)
			}
		})
	}
}

func routeCheck(at *Builder, check *Value, handler *Block) {
	passed, failed := at.NewBlock(), at.NewBlock()
	at.Branch(check.Args[0], passed, failed)

	at.Block = failed
	at.Record(check.Message(), check.Args[1:]...)
	at.Jump(handler)

	at.Block = passed
}

func routeCall(at *Builder, call *Value, handler *Block) {
	call.Catches = true
	at.Append(call)
	returned := at.NewBlock()
	at.Branch(at.Unary(OpFailed, Bool, call), handler, returned)
	at.Block = returned
}

// Cover says what stands in for an [OpCheck] in the fast copy of its loop. It serves only to tell the user what the
// check costs: the loop that still has it runs seldom.
type Cover uint8

// The covers.
const (
	NotCovered   Cover = iota
	TestedBefore       // a test before the loop
	Deferred           // a flag, which each trip may clear and which is tested after the last
	TestedAhead        // one test for several trips, before the first of them
)
