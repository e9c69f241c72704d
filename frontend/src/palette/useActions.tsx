import {
  Activity,
  ArrowDown,
  ArrowUp,
  BookOpen,
  Box,
  CircleStop,
  FileDiff,
  FolderOpen,
  FoldVertical,
  Gauge,
  GitBranch,
  GitCommitHorizontal,
  GitFork,
  History,
  KeyRound,
  Pin,
  Puzzle,
  RotateCw,
  Scale,
  ScrollText,
  Search,
  Settings,
  Shield,
  Sparkles,
  SquarePen,
  SquareTerminal,
  Undo2,
  Upload,
} from "lucide-react";
import { lazy } from "react";
import { offerCommit, toggleChanges } from "../changes/shown";
import { showContext } from "../context/offer";
import { client } from "../host/client";
import { useAnswer } from "../host/useAnswer";
import { mcpActions } from "../mcp/actions";
import { askForKey } from "../models/KeyDialog";
import { showModels } from "../models/ModelPicker";
import { useModels } from "../models/store";
import { showPanel, togglePanel } from "../panel/shown";
import { showPermissions } from "../permissions/PermissionsButton";
import { chooseFolder } from "../projects/chooseFolder";
import { openProject, useShownFolder, useShownProject } from "../projects/project";
import { offerRewind, offerUndo } from "../rewind/offer";
import { sessionActions } from "../sessions/actions";
import { offerImport } from "../sessions/ImportDialog";
import { newSession, stepSession } from "../sessions/moves";
import { focusSearch } from "../sessions/search";
import { openSession, useOpenSession } from "../sessions/store";
import { showSettings } from "../settings/offer";
import { present } from "../shell/modal";
import { useRunning } from "../transcript/store";
import { toggleTree } from "../tree/shown";
import { fork } from "../tree/travel";
import type { Action } from "./action";
import { shortcuts } from "./shortcuts";

const TurnDialog = lazy(() => import("../tree/TurnDialog"));

/** Every action that makes sense now. Templates and skills are read each time that they are `wanted`, since their files may have changed. */
export function useActions(wanted: boolean) {
  const session = useOpenSession();
  const project = useShownProject();
  const folder = useShownFolder();
  const running = useRunning();
  const hasModels = useModels(({ catalog }) => Boolean(catalog?.models.length));
  const { answer, problem, loading } = useAnswer(
    wanted && project !== "" && !session?.stranded && folder,
    async () => ({ folder, ...(await client.listResources({ project: folder })) }),
  );
  const resources = (answer?.folder === folder ? answer.resources : []).filter(
    ({ command }) => command !== "",
  );

  const id = session?.id ?? "";
  const idle = session && !running;
  const placed = session && !session.stranded;
  const turn = (title: string, then: (session: string, turn: number) => unknown) => () =>
    present((close) => (
      <TurnDialog title={title} session={id} onPick={(node) => then(id, node)} onClose={close} />
    ));
  const own: (Action | false | undefined)[] = [
    session && { ...shortcuts.tree, icon: GitBranch, command: "/tree", run: toggleTree },
    session && { ...shortcuts.changes, icon: FileDiff, command: "/changes", run: toggleChanges },
    placed && { title: "Commit…", icon: GitCommitHorizontal, command: "/commit", run: () => offerCommit(id) },
    session && { title: "Compact the context", icon: FoldVertical, command: "/compact", hint: "[focus]" },
    project !== "" && { title: "Pin a rule", icon: Pin, command: "/pin", hint: "rule" },
    session && {
      title: "Fork from a message…",
      icon: GitFork,
      command: "/fork",
      run: turn("Fork from which message?", fork),
    },
    idle && {
      title: "Rewind…",
      icon: History,
      command: "/rewind",
      run: turn("Rewind to before which message?", offerRewind),
    },
    idle && { title: "Retry the reply that failed", icon: RotateCw, command: "/retry" },
    idle && { title: "Undo the last rewind…", icon: Undo2, run: () => offerUndo(id) },
    running && {
      title: "Stop the run",
      icon: CircleStop,
      command: "/stop",
      run: () => client.stop({ session: id }),
    },
    placed && {
      title: "Context usage and pinned rules",
      icon: Gauge,
      command: "/context",
      run: () => showContext(id, "usage"),
    },
    placed && { title: "What the model sees", icon: BookOpen, run: () => showContext(id, "text") },
    placed && {
      title: "Choose or compare compaction strategies",
      icon: Scale,
      run: () => showContext(id, "strategy"),
    },
    ...(session ? sessionActions(session) : []),
    project !== "" && {
      ...shortcuts.terminal,
      icon: SquareTerminal,
      command: "/terminal",
      run: togglePanel,
    },
    session && { title: "Background jobs", icon: Activity, command: "/jobs", run: () => showPanel("jobs") },
    { ...shortcuts.newSession, icon: SquarePen, command: "/new", run: newSession },
    { ...shortcuts.next, icon: ArrowDown, run: () => stepSession(1) },
    session && { ...shortcuts.previous, icon: ArrowUp, run: () => stepSession(-1) },
    { ...shortcuts.search, icon: Search, command: "/search", run: focusSearch },
    project !== "" && {
      title: "Import a session…",
      icon: Upload,
      command: "/import",
      run: () => offerImport(project),
    },
    {
      title: "Open a folder…",
      icon: FolderOpen,
      command: "/open",
      run: () => chooseFolder((path) => openProject(path).then(() => openSession(""))),
    },
    hasModels && !running && { title: "Choose a model…", icon: Box, command: "/model", run: showModels },
    { title: "Set a provider's key…", icon: KeyRound, run: () => askForKey() },
    project !== "" && {
      title: "Permissions, grants, trust and the audit trail",
      icon: Shield,
      command: "/permissions",
      run: () => showPermissions(project),
    },
    ...(project ? mcpActions(project) : []),
    { ...shortcuts.settings, icon: Settings, command: "/settings", run: showSettings },
  ];

  const taken = new Set(resources.map(({ command }) => command));
  const actions: Action[] = [
    // A template keeps its name, so that it means the same here as in the CLI.
    ...own.flatMap((action) =>
      !action
        ? []
        : action.run && taken.has(action.command ?? "")
          ? { ...action, command: undefined }
          : action,
    ),
    ...resources.map(({ kind, command, hint, description }) => ({
      title: description,
      icon: kind === "skill" ? Sparkles : kind === "plugin" ? Puzzle : ScrollText,
      command,
      hint,
      source: kind,
    })),
  ];
  return { actions, problem, loading };
}
