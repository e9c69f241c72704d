import { useLayoutEffect } from "react";
import { useRemembered } from "../storage/remembered";

export const themes = [
  ["", "System"],
  ["light", "Light"],
  ["dark", "Dark"],
] as const;

/** Hands the user's choices to theme.css, before the first paint. */
export function useAppearance() {
  const [theme, textSize] = [useRemembered("theme"), useRemembered("textSize")];
  useLayoutEffect(() => {
    Object.assign(document.documentElement.dataset, { theme, textSize });
  }, [theme, textSize]);
}
