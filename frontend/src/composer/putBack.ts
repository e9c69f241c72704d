import { withData } from "../images/stored";
import type { Written } from "../transcript/message";
import { attach, detach } from "./attached";
import { restoreDraft, withdrawDraft } from "./drafts";
import { focusMessageField } from "./MessageField";

/** Adds a stored message to a session's draft. It gives the way to take it out again, if it is unchanged. */
export async function putBack(session: string, { text, files, images: stored }: Written) {
  restoreDraft(session, text);
  attach(session, files);
  focusMessageField();
  const images = await Promise.all(stored.map(withData));
  attach(session, images);
  return () => {
    withdrawDraft(session, text);
    detach(session, [...files, ...images]);
  };
}
