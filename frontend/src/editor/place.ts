export type Place = { path: string; line?: number };

// PATH, then perhaps :3, :3:14, :3-9, #L3 or a heading's anchor.
const cited = /^([^:#?]+)(?:(?::|#L)(\d{1,9})(?:[-–:C]L?\d+)*|#[\w-]*)?$/;

/** Without these, `console.log` and `example.com:80` would pass for files. */
const usualName =
  /(?:^|\/)(?:Makefile|Dockerfile|go\.mod)$|\.(?:[cm]?[jt]sx?|[ch](?:pp)?|cc|cs|s?css|dart|exs?|go|html|java|json|kt|lua|md|php|proto|py|rb|rs|sh|sql|svelte|swift|toml|txt|vue|xml|ya?ml|zig)$/;

/** The file of the folder that a text names, by its spelling alone. The host checks where it really is. */
function placeIn(folder: string, text: string): Place | undefined {
  const [, whole = "", line] = (text.length < 500 && cited.exec(text)) || [];
  const path = folder && whole.startsWith(`${folder}/`) ? whole.slice(folder.length + 1) : whole;
  if (!path || /^[/~]|\/$/.test(path) || path.split("/").includes("..")) return undefined;
  return { path, line: line ? Number(line) : undefined };
}

/** Where a link's address leads, if to a file of the folder. */
export function linkedPlace(folder: string, href: string): Place | undefined {
  try {
    const place = placeIn(folder, decodeURIComponent(href.replace(/^file:\/\/(?=\/)/, "")));
    // Such as tel:123.
    return place?.line && !/[./A-Z]/.test(place.path) ? undefined : place;
  } catch {
    return undefined;
  }
}

/** The file that a span of code names, if it looks like nothing else. */
export function namedPlace(folder: string, code: string): Place | undefined {
  const place = placeIn(folder, code);
  if (!place || /[\s*$=<>{},;"'|\\]|^[-!]|^\.\w+$/.test(place.path)) return undefined;
  return usualName.test(place.path) || (place.line && place.path.includes("/")) ? place : undefined;
}

/** The PATH:LINE: of one of grep's lines. A line of context is PATH-LINE-TEXT, and its text may look like a match. */
export const match = /^((?:(?!-\d+-).)+?|\S+?):(\d{1,9}):/;
