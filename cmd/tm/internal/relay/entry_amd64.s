//go:build linux && !go1.28

#include "textflag.h"

#define SYS_arch_prctl 158
#define ARCH_SET_FS 0x1002

// Go's code finds the running goroutine in the word before the address that FS holds.
GLOBL threadStorage<>(SB), NOPTR, $16

TEXT ·entry(SB), NOSPLIT|NOFRAME|TOPFRAME, $0-0
	LEAQ ·noGoroutine(SB), AX
	MOVQ AX, threadStorage<>(SB)
	MOVQ $SYS_arch_prctl, AX
	MOVQ $ARCH_SET_FS, DI
	LEAQ threadStorage<>+8(SB), SI
	SYSCALL

	MOVQ SP, AX
	PUSHQ AX
	CALL ·beforeRuntime(SB)
	POPQ AX
	JMP _rt0_amd64_linux(SB)
