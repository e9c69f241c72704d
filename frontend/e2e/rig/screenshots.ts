import { mkdirSync } from "node:fs";
import { join } from "node:path";

/** Where a screenshot goes, in a folder that git ignores. */
export function screenshotPath(name: string): string {
  const folder = join(import.meta.dirname, "../../screenshots");
  mkdirSync(folder, { recursive: true });
  return join(folder, `${name}.png`);
}
