import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "@playwright/test";
import type { Desktop } from "./desktop";
import { Program } from "./program";

/** A window that offers its arguments to a drag, as a file manager offers files. Debian has none so small. */
const source = `
#include <gtk/gtk.h>
static void give(GtkWidget *w, GdkDragContext *c, GtkSelectionData *data, guint i, guint t, char **uris) {
  gtk_selection_data_set_uris(data, uris);
  g_print("Taken.\\n");
}
int main(int argc, char **argv) {
  gtk_init(NULL, NULL);
  GtkWidget *window = gtk_window_new(GTK_WINDOW_TOPLEVEL);
  gtk_window_set_title(GTK_WINDOW(window), "Files");
  gtk_drag_source_set(window, GDK_BUTTON1_MASK, NULL, 0, GDK_ACTION_COPY);
  gtk_drag_source_add_uri_targets(window);
  g_signal_connect(window, "drag-data-get", G_CALLBACK(give), argv + 1);
  gtk_widget_show(window);
  gtk_main();
}`;

/** Gives a way to drag addresses from another program to the middle of the window, with the real pointer. */
export async function dragger(desktop: Desktop, folder: string) {
  const program = join(folder, "drag");
  const build = 'cc -x c - -o "$1" $(pkg-config --cflags --libs gtk+-3.0) <<< "$2"';
  await promisify(execFile)("bash", ["-c", build, "-", program, source]);
  return async (addresses: string[], arrived: () => Promise<unknown>) => {
    const files = new Program(program, addresses, { env: desktop.env });
    try {
      await desktop.xdotool("search", "--sync", "--onlyvisible", "--name", "^Files$", "windowraise");
      const moves = [40, 300, 600, 610].flatMap((x) => ["mousemove", x, x / 2, "sleep", 0.3]);
      // A drop is refused if the window hasn't yet answered the pointer's last move.
      await expect(async () => {
        await desktop.xdotool("mousemove", 20, 20, "mousedown", 1, ...moves, "mouseup", 1);
        await expect.poll(() => files.stdout, { timeout: 8000 }).toContain("Taken.");
      }).toPass();
      await arrived();
    } finally {
      await files.end();
    }
  };
}
