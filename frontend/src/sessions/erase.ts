import { setDraft } from "../composer/drafts";
import { client } from "../host/client";

/** Deletes a session, with its draft. */
export async function erase(request: { session: string; unmerged?: boolean }) {
  const deleted = await client.deleteSession(request);
  setDraft(request.session, "");
  return deleted;
}
