#include "go_asm.h"
#include "textflag.h"

GLOBL ·callPrepared(SB), NOPTR|RODATA, $8
DATA ·callPrepared(SB)/8, $unpack<>(SB)

#define ARG(n) (Prepared_Args+8*n)(DI)

// unpack is called as the C function int unpack(Prepared *p). The System V convention passes six arguments in registers
// and the others on the stack. With the return address, those five leave it aligned to 16 bytes, as C expects.
TEXT unpack<>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ ARG(10)
	PUSHQ ARG(9)
	PUSHQ ARG(8)
	PUSHQ ARG(7)
	PUSHQ ARG(6)
	MOVQ  Prepared_Func(DI), R10
	MOVQ  ARG(5), R9
	MOVQ  ARG(4), R8
	MOVQ  ARG(3), CX
	MOVQ  ARG(2), DX
	MOVQ  ARG(1), SI
	MOVQ  ARG(0), DI
	XORL  AX, AX // a function with a variable number of arguments is told how many are floats
	CALL  R10
	POPQ  CX
	POPQ  CX
	POPQ  CX
	POPQ  CX
	POPQ  CX
	RET
