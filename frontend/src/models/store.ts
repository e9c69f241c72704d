import { useEffect } from "react";
import { create } from "zustand";
import type { ListModelsResponse } from "../gen/host/api/apipb/models_pb";
import type { Error as Problem } from "../gen/sdk/pb/message_pb";
import { client } from "../host/client";
import { problemOf } from "../host/problem";

/** Both are absent until the host first answers. */
export const useModels = create<{ catalog?: ListModelsResponse; problem?: Problem }>(() => ({}));

const recheckMs = 1500;

let reread = async () => {};

/** Reads the models now, since a key has changed. */
export const refreshModels = () => reread();

let reads = 0;

/** Reads a project's models. It gives nothing if they have been asked for again meanwhile. */
export async function readModels(project: string) {
  const mine = ++reads;
  const answer = await client.listModels({ project }).then(
    (catalog) => ({ catalog, problem: undefined }),
    (thrown) => ({ catalog: undefined, problem: problemOf(thrown) }),
  );
  // A slow local server can make an earlier answer come last.
  if (mine !== reads) return undefined;
  useModels.setState(answer);
  return answer;
}

/** Reads the models when the user comes back to the window, and over and over while they need mending. */
export function useFreshModels(project: string) {
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const ended = new AbortController();
    async function read() {
      clearTimeout(timer);
      const answer = await readModels(project);
      if (!answer || ended.signal.aborted) return;
      const usable = answer.catalog?.models.some((model) => !model.problem);
      if (!usable || answer.catalog?.problem) timer = setTimeout(read, recheckMs);
    }
    reread = read;
    read();
    addEventListener("focus", read, { signal: ended.signal });
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, [project]);
}
