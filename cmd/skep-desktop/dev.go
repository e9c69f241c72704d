//go:build dev

package main

// Under `wails dev`, Vite's hot reloading needs an inline script and a socket, which the policy forbids.
const hotReload = true
