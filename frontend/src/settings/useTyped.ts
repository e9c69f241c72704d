import { useState } from "react";

/** What the user has typed in a field, until `finish` has saved it. */
export function useTyped(save: (text: string) => Promise<void>) {
  const [typed, setTyped] = useState<string>();
  async function finish() {
    if (typed === undefined) return;
    await save(typed);
    setTyped((now) => (now === typed ? undefined : now));
  }
  return { typed, setTyped, finish };
}
