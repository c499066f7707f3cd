//go:build linux && !go1.28

#include "textflag.h"

TEXT ·entry(SB), NOSPLIT|NOFRAME|TOPFRAME, $0-0
	MOVD $·noGoroutine(SB), g

	MOVD RSP, R0
	SUB $16, RSP
	MOVD R0, 8(RSP)
	BL ·beforeRuntime(SB)
	ADD $16, RSP
	JMP _rt0_arm64_linux(SB)
