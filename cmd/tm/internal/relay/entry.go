//go:build linux && (amd64 || arm64) && !go1.28

package relay

import "unsafe"

// entry is where the process begins if tm is linked with -E and this function's name. It calls beforeRuntime, and then
// starts the runtime as usual. It relies on how Go's code finds its stack limit, so it is built only with the versions
// of Go that it has been tested with.
func entry()

// noGoroutine stands in for the running goroutine, of which compiled code reads only the stack limit. Zero is no limit.
var noGoroutine [8]uintptr

// Only the linker and the assembly use these.
var _, _, _ = entry, beforeRuntime, &noGoroutine

// words are the arguments, and then the variables. With more than these, Pass waits for the runtime.
var words [2048]string

// beforeRuntime runs Pass. Linux starts a process with these on its stack: the number of arguments, the arguments, nil,
// the variables, and nil.
func beforeRuntime(stack unsafe.Pointer) {
	const wordSize = unsafe.Sizeof(stack)
	arguments := *(*int)(stack)
	for i := range words {
		stack = unsafe.Add(stack, wordSize)
		if word := *(**byte)(stack); word != nil {
			words[i] = stringAt(word)
		} else if i > arguments {
			Pass(words[min(1, arguments):arguments], words[arguments+1:i])
			return
		}
	}
}

// stringAt returns the bytes up to a zero, without a copy.
func stringAt(start *byte) string {
	size := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(start), size)) != 0 {
		size++
	}
	return unsafe.String(start, size)
}
