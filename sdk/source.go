package sdk

import "embed"

// Source has the SDK's files, which `skep plugin new` writes out, since the module is not published.
// The linker leaves them out of a program that doesn't name this.
//
//go:embed *.go apierror/*.go conformance/*.go endpoint/*.go pb/*.go pb/*.proto plugintest/*.go scripted/*.go
var Source embed.FS
