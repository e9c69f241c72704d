package main

/*
#cgo pkg-config: gtk+-3.0
#include <gtk/gtk.h>
extern gboolean skepTakeDrops(gpointer);
extern void skepDropped(GtkWidget *, GdkDragContext *, gint, gint, GtkSelectionData *);
*/
import "C"

import (
	"context"
	"net/url"
	"unsafe"

	"github.com/wailsapp/wails/v2/pkg/runtime"
)

// dropped is set once, before GTK can call it.
var dropped func(paths []string)

// takeDrops has the window around the web view take dropped files, and reports them as Wails does on macOS.
// Here Wails needs the web view to take them, which then leaves the page for one, whatever the page says.
func takeDrops(window context.Context) {
	dropped = func(paths []string) { runtime.EventsEmit(window, "wails:file-drop", 0, 0, paths) }
	C.g_idle_add(C.GSourceFunc(C.skepTakeDrops), nil)
}

//export skepTakeDrops
func skepTakeDrops(C.gpointer) C.gboolean {
	signal := C.CString("drag-data-received")
	defer C.g_free(C.gpointer(signal))
	windows := C.gtk_window_list_toplevels()
	defer C.g_list_free(windows)
	for each := windows; each != nil; each = each.next {
		window := (*C.GtkWidget)(each.data)
		C.gtk_drag_dest_set(window, C.GTK_DEST_DEFAULT_ALL, nil, 0, C.GDK_ACTION_COPY)
		C.gtk_drag_dest_add_uri_targets(window)
		C.g_signal_connect_data(each.data, signal, C.GCallback(C.skepDropped), nil, nil, 0)
	}
	return C.G_SOURCE_REMOVE
}

//nolint:revive // Cgo needs a name for each parameter.
//export skepDropped
func skepDropped(window *C.GtkWidget, drag *C.GdkDragContext, x, y C.gint, data *C.GtkSelectionData) {
	uris := C.gtk_selection_data_get_uris(data)
	if uris == nil {
		return
	}
	defer C.g_strfreev(uris)
	paths := []string{}
	for _, uri := range unsafe.Slice(uris, C.g_strv_length(uris)) {
		if address, err := url.Parse(C.GoString(uri)); err == nil && address.Scheme == "file" {
			paths = append(paths, address.Path)
		}
	}
	go dropped(paths)
}
