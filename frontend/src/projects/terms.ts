import { useEffect } from "react";
import { create } from "zustand";
import type { OpenProjectResponse } from "../gen/host/api/apipb/api_pb";
import { client } from "../host/client";
import { painted } from "../shell/painted";
import { useTranscript } from "../transcript/store";
import { useShownProject } from "./project";

const useAllTerms = create<Record<string, OpenProjectResponse>>(() => ({}));

/** What the settings say of the project on screen. Absent until the host first answers. */
export function useTerms(): OpenProjectResponse | undefined {
  const project = useShownProject();
  return useAllTerms((all) => all[project]);
}

export async function refreshTerms(project: string) {
  try {
    useAllTerms.setState({ [project]: await client.openProject({ path: project }) });
  } catch {
    // No run can start either, and Send says why.
  }
}

/** Reads the terms when the user comes back to the window, and as runs start and end. */
export function useFreshTerms(project: string) {
  const state = useTranscript((transcript) => transcript.state);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a run may have changed the project's settings
  useEffect(() => {
    if (!project) return;
    const read = () => refreshTerms(project);
    painted.then(read);
    addEventListener("focus", read);
    return () => removeEventListener("focus", read);
  }, [project, state]);
}
