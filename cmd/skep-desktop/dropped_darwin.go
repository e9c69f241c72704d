package main

import "context"

// takeDrops leaves dropped files to Wails.
func takeDrops(context.Context) {}
