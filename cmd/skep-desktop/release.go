//go:build !dev

package main

const hotReload = false
