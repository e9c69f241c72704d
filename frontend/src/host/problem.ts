import { create } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { ErrorSchema, type Error as Problem } from "../gen/sdk/pb/message_pb";

/** What to throw when the page itself refuses something, for `problemOf` to read back. */
export const refusal = (message: string, fix: string) =>
  new ConnectError(message, Code.InvalidArgument, undefined, [
    { desc: ErrorSchema, value: { message, fix } },
  ]);

/** Says why a call failed and what to do, in the host's own words if it gave any. */
export function problemOf(thrown: unknown): Problem {
  const error = ConnectError.from(thrown);
  if (error.code === Code.Unauthenticated) {
    return create(ErrorSchema, {
      message: "This page's access token is missing or out of date.",
      fix: "Open the whole address that skep serve printed, with its #token= part. Each start makes a new one.",
    });
  }
  return (
    error.findDetails(ErrorSchema)[0] ??
    create(ErrorSchema, {
      // A fetch that fails throws a TypeError, in words that add nothing.
      message:
        error.cause instanceof TypeError
          ? "Skep isn't answering."
          : `Skep isn't answering: ${error.rawMessage}`,
      fix: "Check that it is still running.",
    })
  );
}
