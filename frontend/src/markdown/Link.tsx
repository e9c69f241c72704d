import { createContext, type MouseEvent, type ReactNode, use } from "react";
import { FileLink } from "../editor/FileLink";
import { linkedPlace, namedPlace, type Place } from "../editor/place";
import { platform } from "../host/client";
import { useShownFolder } from "../projects/project";

/** Whether a path here means a file of the project. It doesn't in a page of the web, or within a link. */
export const Citing = createContext(true);

/** A link that opens in the user's browser, or in their editor. Any other is plain text. */
export function Link({ href = "", children }: { href?: string; children: ReactNode }) {
  const inside = <Citing value={false}>{children}</Citing>;
  if (!/^https?:\/\//i.test(href))
    return <Cited find={(folder) => linkedPlace(folder, href)}>{inside}</Cited>;
  function follow(event: MouseEvent) {
    event.preventDefault();
    // An image inside a link is a link too.
    event.stopPropagation();
    if (event.button < 2) platform.openLink(href);
  }
  return (
    <a
      href={href}
      title={href}
      target="_blank"
      rel="noreferrer"
      draggable={false}
      onClick={follow}
      onAuxClick={follow}
    >
      {inside}
    </a>
  );
}

/** A span of code, which opens the file that it names. */
export function Code({ text }: { text: string }) {
  return (
    <Cited find={(folder) => namedPlace(folder, text)}>
      <code>{text}</code>
    </Cited>
  );
}

function Cited({ find, children }: { find: (folder: string) => Place | undefined; children: ReactNode }) {
  const folder = useShownFolder();
  const place = use(Citing) && find(folder);
  if (!place) return children;
  return (
    <FileLink {...place} className="wrap-anywhere max-w-full select-text text-left text-blue">
      {children}
    </FileLink>
  );
}
