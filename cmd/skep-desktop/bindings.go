//go:build bindings

package main

// Wails builds and runs this program to list its bindings, and that must not open the user's data.
const listsBindings = true
