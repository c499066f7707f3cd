//go:build !linux

package recorder

import "context"

func awaitForgotten(context.Context, []string) {}
