package nvvm

import (
	"fmt"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

func (b *body) alloca(v *ir.Value) {
	slot := v.Slot()
	t := bytesType(max(slot.Size, 1)) // so that an empty one has an address
	name := b.operand(v) + ".slot"
	b.printf("  %s = alloca %s, align %d\n", name, t, slot.Align)
	b.define(v, "bitcast %s* %s to i8*", t, name)

	if variable := b.scopes.variable(v); variable != "" {
		b.declarations["llvm.dbg.declare"] = "declare void @llvm.dbg.declare(metadata, metadata, metadata)"
		b.printf("  call void @llvm.dbg.declare(metadata %s* %s, metadata %s, metadata !DIExpression())%s\n",
			t, name, variable, b.scopes.location(v.Loc))
	}
}

func (b *body) offset(v *ir.Value) {
	instruction := "getelementptr inbounds"
	if v.MayLeave {
		instruction = "getelementptr"
	}
	if v.Scale == 1 {
		b.define(v, "%s i8, %s", instruction, b.typed(v.Args...))
		return
	}
	// The index counts arrays of bytes. The final 0 takes the first byte of one, which makes an i8* again.
	element := bytesType(v.Scale)
	b.define(v, "%s %s, %s, %s, i64 0", instruction, element, b.pointerTo(element, v.Args[0]), b.typed(v.Args[1]))
}

// pointerTo returns p as a typed operand that points to a t.
func (b *body) pointerTo(t string, p *ir.Value) string {
	if t == "i8" {
		return b.typed(p)
	}
	return t + "* " + b.temp("bitcast %s to %s*", b.typed(p), t)
}

func (b *body) load(v *ir.Value) {
	t := memoryType(v.Type)
	load := fmt.Sprintf("load %s, %s, align %d", t, b.pointerTo(t, v.Args[0]), v.Align)
	if v.Unchanging {
		load += ", !invariant.load " + b.meta.node("!{}")
	}
	if v.Type == ir.Bool {
		b.define(v, "icmp ne i8 %s, 0", b.temp("%s", load))
	} else {
		b.define(v, "%s", load)
	}
}

func (b *body) store(v *ir.Value) {
	p, x := v.Args[0], v.Args[1]
	stored := b.typed(x)
	if x.Type == ir.Bool {
		stored = "i8 " + b.temp("zext %s to i8", stored)
	}
	b.line("store %s, %s, align %d", stored, b.pointerTo(memoryType(x.Type), p), v.Align)
}

func (b *body) atomic(v *ir.Value) {
	givesOld := v.Type != ir.Void
	t := v.Type
	if !givesOld {
		t = v.Args[1].Type
	}
	b.intrinsic(v, intrinsic.Atomic(v.Atomic(), t, givesOld), v.Args...)
}
