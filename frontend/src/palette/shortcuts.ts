/** Every key that works anywhere, with Ctrl or Cmd. The palette acts on these, and Settings lists them. */
export const shortcuts = {
  palette: { title: "Palette", keys: "K" },
  tree: { title: "Session Tree", keys: "Shift+E" },
  changes: { title: "Changes", keys: "Shift+G" },
  terminal: { title: "Terminal", keys: "`" },
  newSession: { title: "New session", keys: "Shift+O" },
  next: { title: "Next session", keys: "]" },
  previous: { title: "Previous session", keys: "[" },
  search: { title: "Search all sessions", keys: "Shift+F" },
  settings: { title: "Settings", keys: "," },
};
