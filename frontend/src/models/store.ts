import { useEffect } from "react";
import { create } from "zustand";
import type { ListModelsResponse } from "../gen/host/api/apipb/api_pb";
import type { Error as Problem } from "../gen/sdk/pb/message_pb";
import { client } from "../host/client";
import { problemOf } from "../host/problem";

/** Both are absent until the host first answers. */
export const useModels = create<{ catalog?: ListModelsResponse; problem?: Problem }>(() => ({}));

const recheckMs = 1500;

/** Reads the models when the user comes back to the window, and over and over while they need mending. */
export function useFreshModels(project: string) {
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const ended = new AbortController();
    async function read() {
      const answer = await client.listModels({ project }).then(
        (catalog) => ({ catalog, problem: undefined }),
        (thrown) => ({ catalog: undefined, problem: problemOf(thrown) }),
      );
      if (ended.signal.aborted) return;
      useModels.setState(answer);
      clearTimeout(timer);
      const usable = answer.catalog?.models.some((model) => !model.problem);
      if (!usable || answer.catalog?.problem) timer = setTimeout(read, recheckMs);
    }
    read();
    addEventListener("focus", read, { signal: ended.signal });
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, [project]);
}
