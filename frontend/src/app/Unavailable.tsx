import { Logo } from "../design/Logo";
import { ProblemNotice } from "../design/Notice";
import type { Error as Problem } from "../gen/sdk/pb/message_pb";

/** The whole page, when the host has never answered it. */
export function Unavailable({ problem }: { problem: Problem }) {
  return (
    <main className="mx-auto flex h-dvh max-w-lg flex-col items-center justify-center gap-4 px-6">
      <Logo size={48} />
      <h1 className="font-semibold text-xl tracking-tight">Skep can't open</h1>
      <ProblemNotice problem={problem} />
    </main>
  );
}
