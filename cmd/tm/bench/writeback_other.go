//go:build !linux

package main

import "os"

func startWriting(*os.File) {}
