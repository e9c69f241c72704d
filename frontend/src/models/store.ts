import { useEffect } from "react";
import { create } from "zustand";
import type { ListModelsResponse } from "../gen/host/api/apipb/models_pb";
import type { Error as Problem } from "../gen/sdk/pb/message_pb";
import { client } from "../host/client";
import { problemOf } from "../host/problem";
import { painted } from "../shell/painted";

/** Both are absent until the host first answers. */
export const useModels = create<{ catalog?: ListModelsResponse; problem?: Problem }>(() => ({}));

const recheckMs = 1500;

let reread = async () => {};

/** Reads the models now, since a key has changed. */
export const refreshModels = () => reread();

/** Reads the models when the user comes back to the window, and over and over while they need mending. */
export function useFreshModels(project: string) {
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let reads = 0;
    const ended = new AbortController();
    async function read() {
      const mine = ++reads;
      clearTimeout(timer);
      const answer = await client.listModels({ project }).then(
        (catalog) => ({ catalog, problem: undefined }),
        (thrown) => ({ catalog: undefined, problem: problemOf(thrown) }),
      );
      // A slow local server can make an earlier answer come last.
      if (ended.signal.aborted || mine !== reads) return;
      useModels.setState(answer);
      const usable = answer.catalog?.models.some((model) => !model.problem);
      if (!usable || answer.catalog?.problem) timer = setTimeout(read, recheckMs);
    }
    reread = read;
    painted.then(read);
    addEventListener("focus", read, { signal: ended.signal });
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, [project]);
}
