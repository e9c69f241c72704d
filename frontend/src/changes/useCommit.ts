import { useEffect, useRef, useState } from "react";
import type { CommitResponse } from "../gen/host/api/apipb/changes_pb";
import type { ChangedFile } from "../gen/sdk/pb/diff_pb";
import { useAction } from "../host/useAction";
import { changesClient } from "./client";
import { refreshChanges } from "./useChanges";

/** `commit` gives git's output if it made one. Leaving stops a hook that is still running. */
export function useCommit(session: string) {
  const { act, busy, problem } = useAction();
  const [failure, setFailure] = useState<CommitResponse>();
  const [tries, setTries] = useState(0);
  const pending = useRef<AbortController>(undefined);
  useEffect(() => () => pending.current?.abort(), []);

  async function commit(request: { files: ChangedFile[]; message: string; unsigned: boolean }) {
    let output: string | undefined;
    setFailure(undefined);
    await act(async () => {
      pending.current = new AbortController();
      const done = await changesClient.commit({ session, ...request }, { signal: pending.current.signal });
      if (done.failure) setFailure(done);
      else output = done.output;
    });
    if (output === undefined) setTries(tries + 1);
    refreshChanges();
    return output;
  }
  return { commit, busy, tries, failure, problem };
}
