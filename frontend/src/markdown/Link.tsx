import type { MouseEvent, ReactNode } from "react";
import { platform } from "../host/client";

/** A link that opens in the user's browser. Any but a web address is plain text. */
export function Link({ href = "", children }: { href?: string; children: ReactNode }) {
  if (!/^https?:\/\//i.test(href)) return children;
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
      {children}
    </a>
  );
}
