import { LoaderCircle } from "lucide-react";

/** It turns in steps: the window has no GPU, so each one is a repaint. */
export function Spinner() {
  return <LoaderCircle className="size-3.5 text-accent motion-safe:animate-[spin_1s_steps(12)_infinite]" />;
}
