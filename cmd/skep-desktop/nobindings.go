//go:build !bindings

package main

const listsBindings = false
